/* Two matrices, each walked by columns in a nest of its own. */
#include "size.h"

double a[4 * N][200], b[4 * N][120];

KERNEL work(void)
{
    for (int j = 0; j < 200; j++)
        for (int i = 0; i < 4 * N; i++)
            a[i][j] += 1;
    for (int j = 0; j < 120; j++)
        for (int i = 0; i < 4 * N; i++)
            b[i][j] += 2;
}

int main(void)
{
    for (int step = 0; step < STEPS; step++)
        work();
    printf("%g\n", a[1][1] + b[1][1]);
    return 0;
}
