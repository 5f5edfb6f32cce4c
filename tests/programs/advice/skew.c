/* Each element takes one that an earlier column wrote in a later row: the loops cannot swap. */
#include "size.h"

static double a[N][N];

KERNEL smear(void)
{
    for (int i = 1; i < N; i++)
        for (int j = 0; j < N - 1; j++)
            a[j][i] = a[j + 1][i - 1] + 1;
}

int main(void)
{
    for (int step = 0; step < STEPS; step++)
        smear();
    printf("%g\n", a[0][N - 1]);
    return 0;
}
