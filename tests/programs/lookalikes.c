/* Wrappers that are named as mimalloc's functions are, but for its prefix, and differ from them. */
#include <stdlib.h>

#include "sweep.h"

__attribute__((noinline)) void *zalloc(void *opaque, unsigned items, unsigned size)
{
    return calloc(items, size) ?: opaque;
}

__attribute__((noinline)) void *malloc_aligned(size_t alignment, size_t bytes)
{
    void *block;
    return posix_memalign(&block, alignment, bytes) == 0 ? block : NULL;
}

int main(void)
{
    char *window = zalloc(NULL, 100, 64);
    SWEEP(window, 6400, 1);
    char *grid = malloc_aligned(64, 12800);
    SWEEP(grid, 12800, 1);
    free(window);
    free(grid);
    return 0;
}
