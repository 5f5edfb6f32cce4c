/* Power iteration with a compressed sparse row matrix: a band, and scattered entries. */
#include <stdio.h>
#include <stdlib.h>

enum {
    ROWS = 200000,
    PER_ROW = 24,
    SCATTERED = 4,
    STEPS = 24
};

struct matrix {
    int *row_starts, *columns;
    double *values;
};

static void multiply(double *y, const struct matrix *matrix, const double *x)
{
    for (int row = 0; row < ROWS; row++) {
        double sum = 0;
        for (int entry = matrix->row_starts[row]; entry < matrix->row_starts[row + 1]; entry++)
            sum += matrix->values[entry] * x[matrix->columns[entry]];
        y[row] = sum;
    }
}

int main(void)
{
    struct matrix matrix;
    matrix.row_starts = calloc(ROWS + 1, sizeof(int));
    matrix.columns = calloc(ROWS * PER_ROW, sizeof(int));
    matrix.values = calloc(ROWS * PER_ROW, sizeof(double));
    double *x = calloc(ROWS, sizeof(double));
    double *y = calloc(ROWS, sizeof(double));
    unsigned random = 1;
    for (int row = 0, entry = 0; row < ROWS; matrix.row_starts[++row] = entry) {
        x[row] = row % 10;
        for (int i = 0; i < PER_ROW; i++, entry++) {
            random = random * 1664525 + 1013904223;
            matrix.columns[entry] = (i < SCATTERED ? random >> 8 : (unsigned)(row + i)) % ROWS;
            matrix.values[entry] = 1.0 / PER_ROW;
        }
    }
    for (int step = 0; step < STEPS; step += 2) {
        multiply(y, &matrix, x);
        multiply(x, &matrix, y);
    }
    printf("%g\n", x[ROWS / 2]);
    return 0;
}
