/*
 * Two versions of one program. The second moves every line, gains a loop before the others, and
 * walks `grid` by columns.
 */
enum {
    N = 512
};

static double grid[N][N] __attribute__((aligned(64)));
static int steady[4096] __attribute__((aligned(64)));
static volatile int added[1024] __attribute__((aligned(64)));

__attribute__((noipa)) static double work(void)
{
    double sum = 0;
#ifdef SECOND
#line 1000
    for (int i = 0; i < 1024; i++)
        added[i] = i;
#define AT(i, j) grid[j][i]
#else
#line 100
#define AT(i, j) grid[i][j]
#endif
    for (int i = 0; i < 4096; i++)
        sum += ((volatile int *)steady)[i];
    for (int i = 0; i < N; i++) {
        for (int j = 0; j < N; j++)
            sum += *(volatile double *)&AT(i, j);
    }
    return sum;
}

int main(void)
{
    return work() != 0;
}
