/* Carves a block into pieces of 100 lines by client requests, and sweeps each differently. */
#include <objgrind.h>
#include <stdlib.h>

#include "sweep.h"

enum {
    PIECE = 6400
};

int main(void)
{
    char *arena = aligned_alloc(64, 8 * PIECE); /* the arena */
    char *named = arena + PIECE, *like = arena + 2 * PIECE, *pooled = arena + 3 * PIECE;

    OBJGRIND_NAME_RANGE(named, PIECE, "halo cells");
    SWEEP(named, PIECE, 1);
    OBJGRIND_UNNAME_RANGE(named, PIECE);
    SWEEP(named, PIECE, 10);

    VALGRIND_MALLOCLIKE_BLOCK(like, PIECE, 0, 0); /* like malloc */
    SWEEP(like, PIECE, 2);
    VALGRIND_FREELIKE_BLOCK(like, 0);
    SWEEP(like, PIECE, 10);

    VALGRIND_CREATE_MEMPOOL(arena, 0, 0);
    VALGRIND_MEMPOOL_ALLOC(arena, pooled, PIECE); /* from a pool */
    SWEEP(pooled, PIECE, 3);
    VALGRIND_DESTROY_MEMPOOL(arena);
    SWEEP(pooled, PIECE, 10);

    OBJGRIND_NAME_POOL(named, "particles");
    OBJGRIND_POOL_ALLOC(named, pooled, PIECE);
    OBJGRIND_POOL_ALLOC(named, pooled + PIECE, PIECE);
    SWEEP(pooled, 2 * (size_t)PIECE, 2);
    OBJGRIND_POOL_FREE(named, pooled);
    SWEEP(pooled, PIECE, 10);
    OBJGRIND_POOL_DESTROY(named);

    OBJGRIND_POOL_ALLOC(named, pooled, PIECE); /* from its successor */
    SWEEP(pooled, PIECE, 5);
    free(arena);
    return 0;
}
