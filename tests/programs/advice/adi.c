/* Alternating direction implicit: a tridiagonal solve down the columns, then one along the rows. */
#include "size.h"

static double u[N][N];
static double v[N][N];
static double p[N][N];
static double q[N][N];

KERNEL solve_columns(void)
{
    for (int i = 1; i < N - 1; i++) {
        for (int j = 1; j < N - 1; j++) {
            double pivot = 1 / (2.5 - p[i][j - 1]);
            p[i][j] = pivot;
            q[i][j] = (u[j][i - 1] - 1.5 * u[j][i] + u[j][i + 1] + q[i][j - 1]) * pivot;
        }
        for (int j = N - 2; j > 0; j--)
            v[j][i] = p[i][j] * v[j + 1][i] + q[i][j];
    }
}

KERNEL solve_rows(void)
{
    for (int i = 1; i < N - 1; i++) {
        for (int j = 1; j < N - 1; j++) {
            double pivot = 1 / (2.5 - p[i][j - 1]);
            p[i][j] = pivot;
            q[i][j] = (v[i - 1][j] - 1.5 * v[i][j] + v[i + 1][j] + q[i][j - 1]) * pivot;
        }
        for (int j = N - 2; j > 0; j--)
            u[i][j] = p[i][j] * u[i][j + 1] + q[i][j];
    }
}

int main(void)
{
    for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++)
            u[i][j] = (i + N - j) / (double)N;
    for (int step = 0; step < STEPS; step++) {
        solve_columns();
        solve_rows();
    }
    printf("%g\n", u[N / 2][N / 3]);
    return 0;
}
