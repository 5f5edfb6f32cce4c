/* Sums 16 large arrays side by side. As malloc gives them, all begin in one set of L1. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    FIELDS = 16,
    CELLS = 32768
};

__attribute__((noinline)) static void combine(double **fields)
{
    for (int cell = 0; cell < CELLS; cell++) {
        double sum = 0;
#pragma GCC unroll 16
        for (int field = 1; field < FIELDS; field++)
            sum += fields[field][cell];
        fields[0][cell] += sum;
    }
}

int main(int argc, char **argv)
{
    double *fields[FIELDS];
    for (int field = 0; field < FIELDS; field++) {
        fields[field] = malloc(CELLS * sizeof(double));
        for (int cell = 0; cell < CELLS; cell++)
            fields[field][cell] = field + cell;
        if (argc > 2)
            printf("set %d\n", (int)((uintptr_t)fields[field] / 64 % 64));
    }
    for (int steps = argc > 1 ? atoi(argv[1]) : 1; steps > 0; steps--)
        combine(fields);
    printf("sum %.0f\n", fields[0][CELLS - 1]);
    for (int field = 0; field < FIELDS; field++)
        free(fields[field]);
    return 0;
}
