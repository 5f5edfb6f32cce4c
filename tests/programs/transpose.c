/* Transposes a matrix whose rows are a power of two apart, and looks its values up in a table. */
#include <stdio.h>
#include <stdlib.h>

enum {
    N = 512
};

static double weights[16384];

__attribute__((noinline)) static void transpose(volatile double (*to)[N],
                                                volatile double (*from)[N])
{
    for (int i = 0; i < N; i++) {
        for (int j = 0; j < N; j++)
            to[i][j] = from[j][i];
    }
}

__attribute__((noinline)) static double weigh(double (*matrix)[N])
{
    double sum = 0;
    for (int i = 0; i < N; i++) {
        for (int j = 0; j < N; j++)
            sum += weights[(int)matrix[i][j]];
    }
    return sum;
}

int main(void)
{
    double(*source)[N] = malloc(N * sizeof(*source));
    double(*target)[N] = malloc(N * sizeof(*target));
    for (int i = 0; i < N * N; i++) {
        source[i / N][i % N] = i * 37 % 16381;
        weights[i % 16384] = i;
    }
    transpose(target, source);
    printf("%g\n", weigh(target));
    free(source);
    free(target);
    return 0;
}
