/* Random searches in a binary tree whose nodes were allocated one at a time. */
#include <stdio.h>
#include <stdlib.h>

enum {
    NODES = 200000
};
#ifndef SEARCHES
#define SEARCHES 2000000
#endif

struct node {
    struct node *left, *right;
    unsigned key;
    long hits;
};

static struct node **find(struct node **link, unsigned key)
{
    while (*link && (*link)->key != key)
        link = key < (*link)->key ? &(*link)->left : &(*link)->right;
    return link;
}

int main(void)
{
    struct node *root = NULL;
    unsigned random = 1;
    long found = 0;
    for (int i = 0; i < NODES + SEARCHES; i++) {
        random = random * 1664525 + 1013904223;
        unsigned key = (random >> 8) % (4 * NODES);
        struct node **link = find(&root, key);
        if (*link) {
            found += ++(*link)->hits;
        } else if (i < NODES) {
            *link = calloc(1, sizeof(struct node));
            (*link)->key = key;
        }
    }
    printf("%ld\n", found);
    return 0;
}
