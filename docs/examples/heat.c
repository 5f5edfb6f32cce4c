/*
 * Spreads heat over a plate, along its rows and then along its columns. A row is 8192 bytes long,
 * so all of a column falls into a few cache sets, and the second sweep misses at every step.
 * Build with -DPADDING=8 to see the conflict misses go.
 */
#include <stdio.h>
#include <stdlib.h>

#ifndef PADDING
#define PADDING 0
#endif

enum {
    ROWS = 256,
    COLUMNS = 1024,
    STEPS = 8
};

static double conductivity[ROWS];

__attribute__((noinline)) static void sweep_rows(double (*plate)[COLUMNS + PADDING])
{
    for (int row = 0; row < ROWS; row++) {
        for (int column = 1; column < COLUMNS; column++)
            plate[row][column] += conductivity[row] * (plate[row][column - 1] - plate[row][column]);
    }
}

__attribute__((noinline)) static void sweep_columns(double (*plate)[COLUMNS + PADDING])
{
    for (int column = 0; column < COLUMNS; column++) {
        for (int row = 1; row < ROWS; row++)
            plate[row][column] += conductivity[row] * (plate[row - 1][column] - plate[row][column]);
    }
}

int main(void)
{
    double(*plate)[COLUMNS + PADDING] = calloc(ROWS, sizeof(*plate));
    if (!plate)
        return 1;
    for (int row = 0; row < ROWS; row++) {
        conductivity[row] = 0.9 + 0.01 * (row % 8);
        plate[row][0] = 100;
    }
    for (int step = 0; step < STEPS; step++) {
        sweep_rows(plate);
        sweep_columns(plate);
    }
    printf("Near the hot edge it is %.1f degrees\n", plate[ROWS / 2][20]);
    free(plate);
    return 0;
}
