/* Programs whose samples show a conflict, a struct to split, or false sharing. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum {
    ROWS = 20000,
    PAGE = 4096,
    RECORDS = 200
};

/* Each field of each record has a page to itself, so that page faults count them exactly. */
struct record {
    char key[PAGE], value[PAGE], note[PAGE], spare[PAGE];
};

static void touch_fields(void)
{
    volatile struct record *records = aligned_alloc(PAGE, RECORDS * sizeof(*records));
    for (int i = 0; i < RECORDS; i++) {
        records[i].key[0] = 1;
        records[i].note[0] = 2;
    }
    for (int i = 0; i < RECORDS; i++)
        records[i].value[0] = 3;
    free((void *)records);
}

static void walk_columns(long width)
{
    volatile long *grid = malloc(ROWS * width * sizeof(*grid));
    memset((void *)grid, 1, ROWS * width * sizeof(*grid));
    long sum = 0;
    for (long column = 0; column < 2048; column++) {
        for (long row = 0; row < ROWS; row++) /* column loop */
            sum += grid[row * width + column / 4 % 128];
    }
    grid[0] = sum;
    free((void *)grid);
}

static _Alignas(64) struct counters {
    long hits, misses;
} counters;
static char *halves;
static pthread_barrier_t start;

static void *count(void *is_second)
{
    for (int i = 0; i < 3000000; i++) {
        /* So that they take turns even on one core. */
        if (i % 200000 == 0)
            pthread_barrier_wait(&start);
        if (is_second)
            __atomic_fetch_add(&counters.misses, 1, __ATOMIC_RELAXED);
        else
            __atomic_fetch_add(&counters.hits, 1, __ATOMIC_RELAXED);
    }
    char *own = halves + (is_second ? RECORDS * PAGE : 0);
    for (int i = 0; i < 3000000; i++) /* own half */
        __atomic_fetch_add(&own[i % RECORDS * PAGE], 1, __ATOMIC_RELAXED);
    return NULL;
}

static void share_a_line(void)
{
    halves = aligned_alloc(PAGE, 2L * RECORDS * PAGE);
    memset(halves, 1, 2L * RECORDS * PAGE);
    pthread_t threads[2];
    pthread_barrier_init(&start, NULL, 2);
    for (int i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, count, i ? &counters : NULL);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
}

int main(int argc, char **argv)
{
    if (argc > 2)
        walk_columns(atol(argv[2]));
    else if (strcmp(argv[1], "fields") == 0)
        touch_fields();
    else
        share_a_line();
    return 0;
}
