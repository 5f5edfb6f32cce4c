/* Spends nearly all its time waiting for one object, which the argument chooses. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    COUNT = 1 << 21,
    STEP = 1000003, /* Odd, so that a walk reaches every element */
};

struct node {
    struct node *next;
    long value;
};

static long weights[64];

__attribute__((noipa)) static long gather(const long *cells, long steps)
{
    long sum = 0;
    for (long i = 0; i < steps; i++) /* gather loop */
        sum += cells[(sum + i * STEP) & (COUNT - 1)] + weights[i % 64];
    return sum;
}

__attribute__((noipa)) static long chase(const struct node *node, long steps)
{
    for (long i = 0; i < steps; i++) /* chase loop */
        node = node->next;
    return node->value;
}

int main(int argc, char **argv)
{
    long steps = argc > 2 ? atol(argv[2]) : 4000000, result;
    weights[argc] = 1;
    if (strcmp(argv[1], "gather") == 0) {
        long *cells = malloc(COUNT * sizeof(*cells));
        memset(cells, 1, COUNT * sizeof(*cells));
        result = gather(cells, steps);
        free(cells);
    } else {
        struct node *nodes = malloc(COUNT * sizeof(*nodes));
        for (long i = 0; i < COUNT; i++)
            nodes[i] = (struct node){&nodes[(i * 5 + STEP) % COUNT], i};
        result = chase(nodes, steps);
        free(nodes);
    }
    printf("%ld\n", result);
    return 0;
}
