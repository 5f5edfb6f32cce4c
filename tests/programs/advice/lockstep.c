/* Twelve static arrays, each of a power of two, walked side by side. */
#include "size.h"

enum {
    LENGTH = N * N / 4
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
double r[LENGTH];
double s[LENGTH];

KERNEL mix(void)
{
    for (int i = 0; i < LENGTH; i++) {
        a[i] += b[i] * c[i] + d[i] * e[i] + f[i] + 1;
        g[i] += h[i] * p[i] + q[i] * r[i] + s[i] + a[i];
    }
}

int main(void)
{
    for (int step = 0; step < STEPS; step++)
        mix();
    printf("%g\n", g[LENGTH / 2]);
    return 0;
}
