/* A matrix times one vector, and its transpose times another. */
#include "size.h"

static double a[N][N];
static double x1[N], x2[N], r1[N], r2[N];

KERNEL multiply(void)
{
    for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++)
            x1[i] += a[i][j] * r1[j];
    for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++)
            x2[i] += a[j][i] * r2[j];
}

int main(void)
{
    for (int i = 0; i < N; i++) {
        r1[i] = r2[i] = i % 3;
        for (int j = 0; j < N; j++)
            a[i][j] = i * j % 7;
    }
    for (int step = 0; step < STEPS; step++)
        multiply();
    printf("%g %g\n", x1[N / 2], x2[N / 3]);
    return 0;
}
