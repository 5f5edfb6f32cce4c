/* What the output of random_nests.c needs. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* For each level, the position and the place in the text. */
struct key {
    long of[6];
};

struct instance {
    struct key key;
    long statement_and_indices[4];
};

static struct instance ran[1 << 18], expected[1 << 18];
static long ran_count, expected_count, compared;

#define KEY (struct key)
#define RAN(...) (ran[ran_count++] = (struct instance){{{0}}, {__VA_ARGS__}})
#define EXPECT(key, ...) (expected[expected_count++] = (struct instance){key, {__VA_ARGS__}})

static int by_key(const void *left, const void *right)
{
    const struct key *a = left, *b = right;
    for (int i = 0; i < 6; i++) {
        if (a->of[i] != b->of[i])
            return a->of[i] < b->of[i] ? -1 : 1;
    }
    return 0;
}

static int first_difference(void)
{
    qsort(expected, expected_count, sizeof(*expected), by_key);
    for (int i = 0; i < ran_count || i < expected_count; i++, compared++) {
        if (i == ran_count || i == expected_count ||
            memcmp(ran[i].statement_and_indices, expected[i].statement_and_indices,
                   sizeof(ran->statement_and_indices)) != 0)
            return i;
    }
    return -1;
}

static void compare(int number, void (*nest)(int, int))
{
    for (int n = -2; n <= 6; n++) {
        for (int m = -3; m <= 6; m++) {
            ran_count = expected_count = 0;
            nest(n, m);
            int step = first_difference();
            if (step >= 0) {
                fprintf(stderr, "nest%d(%d, %d) differs at step %d\n", number, n, m, step);
                exit(1);
            }
        }
    }
}
