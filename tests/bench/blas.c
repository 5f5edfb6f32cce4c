/* One product through the reference BLAS's dgemm. */
#include <stdio.h>
#include <stdlib.h>

void dgemm_(const char *transpose_a, const char *transpose_b, const int *m, const int *n,
            const int *k, const double *alpha, const double *a, const int *lda, const double *b,
            const int *ldb, const double *beta, double *c, const int *ldc);

int main(void)
{
    const int n = 500;
    const double one = 1, zero = 0;
    double *a = calloc(n * n, sizeof(double));
    double *b = calloc(n * n, sizeof(double));
    double *c = calloc(n * n, sizeof(double));
    for (int i = 0; i < n * n; i++) {
        a[i] = i % 7 + 1;
        b[i] = i % 5 + 1;
    }
    dgemm_("N", "N", &n, &n, &n, &one, a, &n, b, &n, &zero, c, &n);
    printf("%g\n", c[n]);
    return 0;
}
