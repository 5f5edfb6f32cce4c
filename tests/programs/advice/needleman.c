/* Needleman-Wunsch by anti-diagonals, in flat arrays with N + 1 columns. */
#include "size.h"

static const long score_columns = N + 1;
static const long match_columns = N + 1;

static int larger(int a, int b)
{
    return a > b ? a : b;
}

KERNEL align(int *score, const int *match)
{
    for (int diagonal = 2; diagonal <= 2 * N; diagonal++) {
        for (long i = larger(1, diagonal - N); i < diagonal && i <= N; i++) {
            int *cell = &score[i * score_columns + diagonal - i];
            *cell = larger(cell[-score_columns - 1] + match[i * match_columns + diagonal - i],
                           larger(cell[-1], cell[-score_columns]) - 2);
        }
    }
}

int main(void)
{
    int *score = calloc((N + 1) * score_columns, sizeof(int));
    int *match = calloc((N + 1) * match_columns, sizeof(int));
    for (int i = 0; i <= N; i++)
        for (int j = 0; j <= N; j++)
            match[i * match_columns + j] = i % 4 == j * j % 4 ? 3 : -1;
    for (int step = 0; step < STEPS; step++)
        align(score, match);
    printf("%d\n", score[N * score_columns + N]);
    free(score);
    free(match);
    return 0;
}
