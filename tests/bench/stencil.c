/* A seven-point heat stencil over two grids that together outgrow L2. */
#include <stdio.h>
#include <stdlib.h>

enum {
    N = 100,
    STEPS = 50
};

static void relax(double (*to)[N][N], double (*from)[N][N])
{
    for (int i = 1; i < N - 1; i++)
        for (int j = 1; j < N - 1; j++)
            for (int k = 1; k < N - 1; k++)
                to[i][j][k] = 0.4 * from[i][j][k] +
                              0.1 * (from[i - 1][j][k] + from[i + 1][j][k] + from[i][j - 1][k] +
                                     from[i][j + 1][k] + from[i][j][k - 1] + from[i][j][k + 1]);
}

int main(void)
{
    double(*heat)[N][N] = calloc(N, sizeof(*heat));
    double(*next)[N][N] = calloc(N, sizeof(*next));
    heat[N / 2][N / 2][N / 2] = 1e9;
    for (int step = 0; step < STEPS; step += 2) {
        relax(next, heat);
        relax(heat, next);
    }
    printf("%g\n", heat[N / 2][N / 2][N / 2]);
    return 0;
}
