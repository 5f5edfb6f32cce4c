/*
 * C += A B' + B A'. C[i][j] and C[j][i] read the same four rows, so the two triangles are fused.
 */
#include "example.h"

#ifndef N
#define N 600
#endif

static double A[N][N], B[N][N], C[N][N];

#define PRODUCTS(i, j, k) (A[i][k] * B[j][k] + B[i][k] * A[j][k])

KERNEL kernel(int n)
{
#if defined ORIGINAL
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++)
            for (int k = 0; k < n; k++)
                C[i][j] += PRODUCTS(i, j, k);
#elif defined BY_HAND
    for (int i = 0; i < n; i++) {
        for (int j = 0; j < i; j++) {
            double lower = C[i][j], upper = C[j][i];
            for (int k = 0; k < n; k++) {
                lower += PRODUCTS(i, j, k);
                upper += PRODUCTS(j, i, k);
            }
            C[i][j] = lower;
            C[j][i] = upper;
        }
        for (int k = 0; k < n; k++)
            C[i][i] += PRODUCTS(i, i, k);
    }
#else
    double lower = 0, upper = 0;
    xfor (int i0 = 0, j1 = 0; i0 < n, j1 < n; i0++, j1++; 1, 1; 0, 0)
    xfor (int j0 = 0, i1 = 0; j0 <= i0, i1 < j1; j0++, i1++; 1, 1; 0, 0) {
        0: lower = C[i0][j0];
        1: upper = C[i1][j1];
        xfor (int k = 0, k = 0; k < n, k < n; k++, k++; 1, 1; 0, 0) {
            0: lower += PRODUCTS(i0, j0, k);
            1: upper += PRODUCTS(i1, j1, k);
        }
        0: C[i0][j0] = lower;
        1: C[i1][j1] = upper;
    }
#endif
}

int main(int argc, char **argv)
{
    (void)argc;
    fill(A, sizeof(A), 1);
    fill(B, sizeof(B), 2);
    fill(C, sizeof(C), 3);
    run(kernel, N, argv);
    print_checksum(C, sizeof(C));
}
