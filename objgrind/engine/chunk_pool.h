/* Copies of chunks, for a weave to hold. Any thread may make one, or give one back. */
#pragma once

#include <pthread.h>

#include "objgrind/engine/weave.h"

/* A zeroed one is empty. */
struct chunk_pool {
    pthread_mutex_t lock;
    struct woven_chunk *unused;
    VECTOR(struct woven_chunk *) slabs;
};

void chunk_pool_deinit(struct chunk_pool *pool);

struct woven_chunk *chunk_pool_copy(struct chunk_pool *pool, const struct chunk *chunk);
void chunk_pool_give_back(struct chunk_pool *pool, struct woven_chunk *chunk);
