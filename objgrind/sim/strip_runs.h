/* The hot loop of a first level, in a variant for each kind of processor and cache. */
#pragma once

#include "objgrind/sim/first_level.h"

/* Like ODD_PROBE, it is in the range of no line. */
#define NO_HINT (UINT32_MAX - FIRST_LEVEL_SLOTS)

static inline struct cache_set set_of(struct first_level *level, const struct first_cache *cache,
                                      uint32_t key)
{
    size_t first =
        cache->first_slot +
        (size_t)key_set(key, cache->keys.sets, cache->keys.reciprocal) * cache->set_stride;
    return (struct cache_set){level->tags + first, level->stamps + first, &level->queue,
                              cache->ways,         cache->set_stride,     cache->is_plru};
}

/* Runs `count` words from words[from], which are FIRST_LEVEL_STRIP at most. */
typedef void strip_function(struct first_level *level, const uint64_t *words, size_t from,
                            size_t count);

strip_function *best_strip_function(const struct first_level *level);
