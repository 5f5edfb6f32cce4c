/*
 * G = (A B)(C D). All three products walk rows. F comes first; then each row of E is used for G as
 * soon as it is whole.
 */
#include "example.h"

#ifndef N
#define N 500
#endif

static double A[N][N], B[N][N], C[N][N], D[N][N], E[N][N], F[N][N], G[N][N];

#define MULTIPLY(Z, X, Y, i, j, k) (Z[i][j] += X[i][k] * Y[k][j])

KERNEL kernel(int n)
{
#if defined ORIGINAL
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++)
            for (int k = 0; k < n; k++)
                MULTIPLY(E, A, B, i, j, k);
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++)
            for (int k = 0; k < n; k++)
                MULTIPLY(F, C, D, i, j, k);
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++)
            for (int k = 0; k < n; k++)
                MULTIPLY(G, E, F, i, j, k);
#elif defined BY_HAND
    for (int i = 0; i < n; i++)
        for (int k = 0; k < n; k++)
            for (int j = 0; j < n; j++)
                MULTIPLY(F, C, D, i, j, k);
    for (int i = 0; i < n; i++) {
        for (int k = 0; k < n; k++)
            for (int j = 0; j < n; j++)
                MULTIPLY(E, A, B, i, j, k);
        for (int k = 0; k < n; k++)
            for (int j = 0; j < n; j++)
                MULTIPLY(G, E, F, i, j, k);
    }
#else
    xfor (int i = 0, i = 0, i = 0; i < n, i < n, i < n; i++, i++, i++; 1, 1, 1; 0, n, n)
    xfor (int k = 0, k = 0, k = 0; k < n, k < n, k < n; k++, k++, k++; 1, 1, 1; 0, 0, n)
    xfor (int j = 0, j = 0, j = 0; j < n, j < n, j < n; j++, j++, j++; 1, 1, 1; 0, 0, 0) {
        0: MULTIPLY(F, C, D, i, j, k);
        1: MULTIPLY(E, A, B, i, j, k);
        2: MULTIPLY(G, E, F, i, j, k);
    }
#endif
}

int main(int argc, char **argv)
{
    (void)argc;
    fill(A, sizeof(A), 1);
    fill(B, sizeof(B), 2);
    fill(C, sizeof(C), 3);
    fill(D, sizeof(D), 4);
    run(kernel, N, argv);
    print_checksum(G, sizeof(G));
}
