/* Walks a list of small nodes, each allocated next to its label. -DEDITED pools the nodes. */
#include <stdio.h>
#include <stdlib.h>

#include "common.h"

enum { NODES = 20000 * SCALE, WALKS = 60 };

struct item { struct item *next; long weight; };
static struct item *head;
static char *volatile label;

__attribute__((noipa)) static long walk(void)
{
    long sum = 0;
    for (const struct item *item = head; item; item = item->next)
        sum += item->weight;
    return sum;
}

int main(void)
{
#ifdef EDITED
    struct item *pool = malloc(NODES * sizeof(*pool));
#endif
    for (long i = 0; i < NODES; i++) {
#ifdef EDITED
        struct item *item = &pool[i];
#else
        struct item *item = malloc(sizeof(*item));
#endif
        label = malloc(20);
        *item = (struct item){head, i};
        head = item;
    }
    long sum = 0;
    for (int i = 0; i < WALKS; i++)
        sum += walk();
    printf("%ld\n", sum);
    return 0;
}
