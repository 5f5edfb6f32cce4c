/* The textbook matrix product. Its column walk misses on every other access, in few sets. */
#include <stdio.h>
#include <stdlib.h>

enum {
    N = 512
};

int main(void)
{
    double(*a)[N] = malloc(sizeof(double[N][N]));
    double(*b)[N] = malloc(sizeof(double[N][N]));
    double(*product)[N] = malloc(sizeof(double[N][N]));
    for (int i = 0; i < N; i++) {
        for (int j = 0; j < N; j++) {
            a[i][j] = (i + j) % 7;
            b[i][j] = (i * j) % 5;
        }
    }
    for (int i = 0; i < N; i++) {
        for (int j = 0; j < N; j++) {
            double sum = 0;
            for (int k = 0; k < N; k++)
                sum += a[i][k] * b[k][j];
            product[i][j] = sum;
        }
    }
    printf("%g\n", product[N / 2][N / 3]);
    return 0;
}
