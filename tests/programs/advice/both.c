/* Two faults with different cures: arrays in lockstep, and a matrix that is walked by columns. */
#include "size.h"

enum {
    LENGTH = N * N / 4,
    ROWS = 4 * N
};

double a[LENGTH];
double b[LENGTH];
double c[LENGTH];
double d[LENGTH];
double e[LENGTH];
double f[LENGTH];
double g[LENGTH];
double h[LENGTH];
double p[LENGTH];
double q[LENGTH];
double table[ROWS][200];

KERNEL work(void)
{
    for (int i = 0; i < LENGTH; i++)
        a[i] += b[i] + c[i] + d[i] + e[i] + f[i] + g[i] + h[i] + p[i] + q[i] + 1;
    for (int j = 0; j < 200; j++)
        for (int i = 0; i < ROWS; i++)
            table[i][j] += 1;
}

int main(void)
{
    for (int step = 0; step < STEPS; step++)
        work();
    printf("%g\n", a[1] + table[1][1]);
    return 0;
}
