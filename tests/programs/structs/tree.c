/* Searches a tree of malloc'd nodes. -DPARALLEL and -DPOINTER split off their payload. */
#include <stdio.h>
#include <stdlib.h>

#include "common.h"

enum { NODES = 20000 * SCALE, SEARCHES = 60000 * SCALE };

#if defined PARALLEL
struct node { long key; struct node *left, *right; };
static struct node *hot;
static struct cold { long payload[8]; } *cold;
#define PAYLOAD(node) cold[(node) - hot].payload
#elif defined POINTER
struct node { struct cold { long payload[8]; } *cold; long key; struct node *left, *right; };
#define PAYLOAD(node) (node)->cold->payload
#elif defined ADJACENT
struct node { long key; struct node *left, *right; long payload[8]; };
#define PAYLOAD(node) (node)->payload
#else
struct node { long key; long payload[8]; struct node *left, *right; };
#define PAYLOAD(node) (node)->payload
#endif

static struct node *root;

__attribute__((noipa)) static struct node **find(long key)
{
    struct node **link = &root;
    while (*link && (*link)->key != key)
        link = key < (*link)->key ? &(*link)->left : &(*link)->right;
    return link;
}

__attribute__((noipa)) static int contains(long key)
{
    const struct node *node = root;
    while (node && node->key != key) {
        const struct node *left = node->left, *right = node->right;
        __asm__("" : "+r"(left), "+r"(right));
        node = key < node->key ? left : right;
    }
    return node != NULL;
}

int main(void)
{
#ifdef PARALLEL
    hot = malloc(NODES * sizeof(*hot));
    cold = malloc(NODES * sizeof(*cold));
#endif
    for (long i = 0; i < NODES; i++) {
        long key = (long)next_random() * NODES + i;
#ifdef PARALLEL
        struct node *node = &hot[i];
#else
        struct node *node = malloc(sizeof(*node));
#endif
#ifdef POINTER
        node->cold = malloc(sizeof(*node->cold));
#endif
        node->key = key;
        node->left = node->right = NULL;
        PAYLOAD(node)[0] = i;
        *find(key) = node;
    }
    long found = 0;
    for (long i = 0; i < SEARCHES; i++)
        found += contains((long)next_random() * NODES);
    printf("%ld\n", found);
    return 0;
}
