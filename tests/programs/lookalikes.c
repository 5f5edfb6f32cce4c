/* Functions that are named as those of mimalloc and tcmalloc are, and differ from them. */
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

__attribute__((noipa)) void *tc_malloc(int tag, size_t bytes)
{
    return tag ? malloc(bytes) : NULL;
}

__attribute__((noipa)) void mi_free(char *slots)
{
    slots[0] = 0;
}

int main(void)
{
    char *window = zalloc(NULL, 100, 64);
    SWEEP(window, 6400, 1);
    char *grid = malloc_aligned(64, 12800);
    SWEEP(grid, 12800, 1);
    char *slots = tc_malloc(1, 19200);
    mi_free(slots);
    SWEEP(slots, 19200, 1);
    free(slots);
    free(window);
    free(grid);
    return 0;
}
