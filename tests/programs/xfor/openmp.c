/* Counts how often each iteration runs, under each form of OpenMP loop. */
#include <omp.h>
#include <stdio.h>

enum { N = 40 };

static int visits[2][N + 1][N];

static void report(const char *name)
{
    int once = 0, more = 0;
    for (int k = 0; k < 2 * (N + 1) * N; k++) {
        int *count = &visits[k % 2][k / 2 / N][k / 2 % N];
        once += *count == 1;
        more += *count > 1;
        *count = 0;
    }
    printf("%s %d %d\n", name, once, more);
}

static void visit(int label, int row, int column)
{
#pragma omp atomic
    visits[label][row][column]++;
}

int main(int argc, char **argv)
{
    int n = N + 1 - argc, i0, i1, j0, j1, sum = 0, threads = 0;
    (void)argv;

#ifdef _OPENMP
#pragma omp parallel for default(none) private(j0) \
    reduction(+ : sum) reduction(| : threads) // a comment
#endif
    xfor (i0 = 0, i1 = 0; i0 < n, i1 < n; i0++, i1++; 1, 1; 0, 1)
    xfor (j0 = 0, j1 = 0; j0 < n, j1 <= i1; j0++, j1++; 1, 1; 0, 0) {
    0: visit(0, i0, j0); sum += j0; threads |= 1 << omp_get_thread_num();
    1: visit(1, i1, j1);
    }
    printf("sum %d threads %d\n", sum, threads);
    report("parallel-for");

    /* The first and the last position are peeled, and are no loops. */
#pragma omp parallel
#pragma omp for schedule(static, 1)
    xfor (i0 = 0, i1 = 0; i0 < N, i1 < N; i0++, i1++; 1, 1; 0, 1)
    xfor (j0 = 0, j1 = 0; j0 < 2, j1 < 1; j0++, j1++; 1, 1; 0, 0) {
    0: visit(0, i0, j0);
    1: visit(1, i1, j1);
    }
    report("for");

#pragma omp parallel
    xfor (int a = 0, b = 0; a < 3, b < 3; a++, b++; 1, 1; 0, 1) {
#pragma omp for
        xfor (int c = 0, d = 0; c < 5, d < 5; c++, d++; 1, 1; 0, 1) {
        0: visit(0, a, c);
        1: visit(1, b, d);
        }
    }
    report("inner-for");
    return 0;
}
