/* The textbook matrix product, on the heap. */
#include "size.h"

int main(void)
{
    double(*a)[N] = calloc(N, sizeof(*a));
    double(*b)[N] = calloc(N, sizeof(*b));
    double(*c)[N] = calloc(N, sizeof(*c));
    for (int i = 0; i < N; i++) {
        for (int j = 0; j < N; j++) {
            a[i][j] = (i + j) % 7;
            b[i][j] = i * j % 5;
        }
    }
    for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++)
            for (int k = 0; k < N; k++)
                c[i][j] += a[i][k] * b[k][j];
    printf("%g\n", c[N / 2][N / 3]);
    free(a);
    free(b);
    free(c);
    return 0;
}
