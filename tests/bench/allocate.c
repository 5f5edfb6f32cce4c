/* Prints the nanoseconds that one allocation and its release take, by each route. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

/* As libstdc++ has them. */
void *_Znwm(size_t bytes);
void _ZdlPvm(void *block, size_t bytes);

enum {
    BATCH = 6 /* So that glibc serves all from its quickest cache */
};

__attribute__((noinline)) static void *checked_malloc(size_t bytes)
{
    void *block = malloc(bytes);
    if (!block)
        abort();
    return block;
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1e9 + time.tv_nsec;
}

#define MEASURE(name, allocate, release)                                                           \
    do {                                                                                           \
        static void *volatile blocks[BATCH];                                                       \
        double best = 1e30;                                                                        \
        for (int trial = 0; trial < 20; trial++) {                                                 \
            double start = now();                                                                  \
            for (long round = 0; round < rounds; round++) {                                        \
                for (int i = 0; i < BATCH; i++)                                                    \
                    blocks[i] = (allocate);                                                        \
                for (int i = 0; i < BATCH; i++)                                                    \
                    (release);                                                                     \
            }                                                                                      \
            double each = (now() - start) / rounds / BATCH;                                        \
            best = each < best ? each : best;                                                      \
        }                                                                                          \
        printf("%s %.1f\n", name, best);                                                           \
    } while (0)

int main(int argc, char **argv)
{
    long rounds = argc > 1 ? atol(argv[1]) : 1;
    void *planned = checked_malloc(1 << 20); /* planned */
    MEASURE("malloc", malloc(48), free(blocks[i]));
    MEASURE("new", _Znwm(48), _ZdlPvm(blocks[i], 48));
    MEASURE("shared-wrapper", checked_malloc(48), free(blocks[i]));
    MEASURE("planned", malloc(48), free(blocks[i])); /* planned */
    free(planned);
    return 0;
}
