/* x1 += A y1 and x2 += A' y2. The second nest is interchanged and fused, so A is read once. */
#include "example.h"

#ifndef N
#define N 4000
#endif

static double A[N][N], x1[N], x2[N], y_1[N], y_2[N];

KERNEL kernel(int n)
{
#if defined ORIGINAL
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++)
            x1[i] += A[i][j] * y_1[j];
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++)
            x2[i] += A[j][i] * y_2[j];
#elif defined BY_HAND
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) {
            x1[i] += A[i][j] * y_1[j];
            x2[j] += A[i][j] * y_2[i];
        }
#else
    xfor (int i0 = 0, j1 = 0; i0 < n, j1 < n; i0++, j1++; 1, 1; 0, 0)
    xfor (int j0 = 0, i1 = 0; j0 < n, i1 < n; j0++, i1++; 1, 1; 0, 0) {
        0: x1[i0] += A[i0][j0] * y_1[j0];
        1: x2[i1] += A[j1][i1] * y_2[j1];
    }
#endif
}

int main(int argc, char **argv)
{
    (void)argc;
    fill(A, sizeof(A), 1);
    fill(y_1, sizeof(y_1), 2);
    fill(y_2, sizeof(y_2), 3);
    run(kernel, N, argv);
    print_checksum(x1, sizeof(x1));
    print_checksum(x2, sizeof(x2));
}
