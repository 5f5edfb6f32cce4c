/* Pools whose blocks lie among one another's. Each has two, of a line each. */
#include <objgrind.h>
#include <stdlib.h>

#include "sweep.h"

enum {
    POOLS = 30000,
    LINE = 64,
    BYTES = 2 * POOLS * LINE
};

int main(void)
{
    char *arena = aligned_alloc(LINE, BYTES);
    for (size_t line = 0; line < BYTES / LINE; line++) {
        char *pool = arena + line % POOLS;
        OBJGRIND_NAME_POOL(pool, "cells");
        OBJGRIND_POOL_ALLOC(pool, arena + line * LINE, LINE);
    }
    /* Of every three pools one ends, one keeps only its first block, and one stays whole. */
    for (size_t pool = 0; pool < POOLS; pool += 3) {
        OBJGRIND_POOL_DESTROY(arena + pool);
        VALGRIND_MEMPOOL_TRIM(arena + pool + 1, arena, BYTES / 2);
    }
    SWEEP(arena, BYTES, 1);
    for (size_t pool = 0; pool < POOLS; pool++)
        OBJGRIND_POOL_DESTROY(arena + pool);
    SWEEP(arena, BYTES, 1);
    free(arena);
    return 0;
}
