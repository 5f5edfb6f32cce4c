/* `crowd THREADS`: each thread reads one shared array, and writes another of its own. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    SHARED_BYTES = 32 << 20,
    OWN_BYTES = 4 << 20
};

int main(int argc, char **argv)
{
    int threads = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 1;
    volatile char *shared = memset(malloc(SHARED_BYTES), 1, SHARED_BYTES);
    volatile char *own = malloc((size_t)threads * OWN_BYTES);
#pragma omp parallel for num_threads(threads)
    for (size_t thread = 0; thread < (size_t)threads; thread++) {
        for (size_t i = 0; i < SHARED_BYTES; i += 64)
            own[thread * OWN_BYTES + i / (SHARED_BYTES / OWN_BYTES)] = shared[i];
    }
    /* The bytes that it touched, and its blocks. */
    printf("%zu 2\n", SHARED_BYTES + (size_t)threads * OWN_BYTES);
    free((void *)shared);
    free((void *)own);
    return 0;
}
