/* `parallel CASE [SIZE]`: OpenMP loops. OMP_SCHEDULE says how the stencil's rows are dealt. */
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_THREADS = 128,
    COLUMNS = 256,
    RADIUS = 4
};

static _Alignas(64) volatile double partial[MOST_THREADS];
static _Alignas(64) volatile double spaced[MOST_THREADS][8];
static _Alignas(64) long hits;
static volatile double sink;

static void sum_into(volatile double *slots, long stride, long size)
{
#pragma omp parallel for
    for (long i = 0; i < size; i++)
        slots[omp_get_thread_num() * stride] += 1;
}

static __attribute__((noinline)) void sum_on_stack(long size)
{
    _Alignas(64) volatile double slots[4] = {0};
    sum_into(slots, 1, size);
}

static void count_hits(long size)
{
#pragma omp parallel for
    for (long i = 0; i < size; i++) {
#pragma omp atomic
        hits++;
    }
}

/* Each thread in turn has its slot to itself, while the others wait at the barrier. */
static void take_turns(long size)
{
#pragma omp parallel
    for (int phase = 0, self = omp_get_thread_num(); phase < omp_get_num_threads(); phase++) {
        for (long i = 0; phase == self && i < size; i++)
            partial[self] += 1;
#pragma omp barrier
    }
}

static void stencil(long rows)
{
    double(*matrix)[COLUMNS + 8] = malloc(rows * sizeof(*matrix));
    double(*result)[COLUMNS + 8] = malloc(rows * sizeof(*result));
    memset(matrix, 1, rows * sizeof(*matrix));
#pragma omp parallel for schedule(runtime)
    for (long i = RADIUS; i < rows - RADIUS; i++) {
        for (long j = RADIUS; j < COLUMNS - RADIUS; j++) {
            double sum = matrix[i][j];
            for (long k = 1; k <= RADIUS; k++)
                sum += matrix[i - k][j] + matrix[i][j - k] + matrix[i + k][j] + matrix[i][j + k];
            result[i][j] = sum;
        }
    }
    sink = result[rows / 2][COLUMNS / 2];
    free(matrix);
    free(result);
}

/* Each thread keeps to 384 lines of its own, and uses an eighth of each. */
static void skim(long passes)
{
    enum {
        LINES = 384
    };
    double *cells = calloc((size_t)omp_get_max_threads() * LINES * 8, sizeof(*cells));
#pragma omp parallel
    for (long pass = 0, first = (long)omp_get_thread_num() * LINES; pass < passes; pass++) {
        for (long i = first; i < first + LINES; i++)
            ((volatile double *)cells)[i * 8] += 1;
    }
    free(cells);
}

/* The threads then sweep their own parts, and at last each reads the next one's. */
static void sweep(long size, int touch_in_parallel)
{
    double *field = malloc(size * sizeof(*field)), sum = 0;
#pragma omp parallel for if (touch_in_parallel)
    for (long i = 0; i < size; i++)
        field[i] = 1;
    for (int pass = 0; pass < 8; pass++) {
#pragma omp parallel for
        for (long i = 0; i < size; i++)
            field[i] *= 1.5;
    }
#pragma omp parallel for reduction(+ : sum)
    for (long i = 0; i < size; i++)
        sum += field[(i + size / omp_get_num_threads()) & (size - 1)];
    sink = sum;
    free(field);
}

int main(int argc, char **argv)
{
    long size = argc > 2 ? atol(argv[2]) : 400000;
    if (strcmp(argv[1], "sums") == 0)
        sum_into(partial, 1, size);
    else if (strcmp(argv[1], "padded") == 0)
        sum_into(spaced[0], 8, size);
    else if (strcmp(argv[1], "stack") == 0)
        sum_on_stack(size);
    else if (strcmp(argv[1], "heap") == 0)
        sum_into(calloc(MOST_THREADS, 3 * sizeof(double)), 3, size);
    else if (strcmp(argv[1], "atomic") == 0)
        count_hits(size);
    else if (strcmp(argv[1], "turns") == 0)
        take_turns(size);
    else if (strcmp(argv[1], "stencil") == 0)
        stencil(size);
    else if (strcmp(argv[1], "skim") == 0)
        skim(size);
    else
        sweep(size, strcmp(argv[1], "parallel-touch") == 0);
    return 0;
}
