/* The reference BLAS's product of two transposes. The library has no debug information. */
#include "size.h"

static const int a_columns = N;
static const int b_columns = N;
static const int c_columns = N;

void dgemm_(const char *transpose_a, const char *transpose_b, const int *m, const int *n,
            const int *k, const double *alpha, const double *a, const int *lda, const double *b,
            const int *ldb, const double *beta, double *c, const int *ldc);

int main(void)
{
    const int n = N;
    const double one = 1, zero = 0;
    double *a = calloc(N, a_columns * sizeof(double));
    double *b = calloc(N, b_columns * sizeof(double));
    double *c = calloc(N, c_columns * sizeof(double));
    for (int i = 0; i < N; i++) {
        for (int j = 0; j < N; j++) {
            a[i * a_columns + j] = (i + j) % 7;
            b[i * b_columns + j] = i * j % 5;
        }
    }
    dgemm_("T", "T", &n, &n, &n, &one, a, &a_columns, b, &b_columns, &zero, c, &c_columns);
    printf("%g\n", c[c_columns + 2]);
    free(a);
    free(b);
    free(c);
    return 0;
}
