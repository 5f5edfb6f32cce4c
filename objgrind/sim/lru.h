/* A small LRU cache or TLB that only says whether it hit. Each set is kept newest first. */
#pragma once

#include <string.h>

#include "objgrind/base/memory.h"
#include "objgrind/sim/geometry.h"

struct lru {
    uint64_t *tags; /* One more than the line's number */
    uint32_t sets, ways;
    unsigned shift;
};

static inline struct lru lru_new(struct cache_geometry geometry)
{
    return (struct lru){xcalloc(geometry.bytes / geometry.line, sizeof(uint64_t)),
                        cache_geometry_sets(&geometry), geometry.ways,
                        __builtin_ctz(geometry.line)};
}

static inline void lru_empty(struct lru *cache)
{
    memset(cache->tags, 0, sizeof(uint64_t) * cache->sets * cache->ways);
}

static inline bool lru_misses_line(struct lru *cache, uint64_t line)
{
    size_t set = cache->sets & (cache->sets - 1) ? line % cache->sets : line & (cache->sets - 1);
    uint64_t *way = cache->tags + set * cache->ways, *end = way + cache->ways;
    for (uint64_t tag = line + 1, carried = tag; way < end; way++) {
        uint64_t held = *way;
        *way = carried;
        if (held == tag)
            return false;
        carried = held;
    }
    return true;
}

/* How many of the lines from one address to another missed. */
static inline unsigned lru_misses(struct lru *cache, uint64_t first, uint64_t last)
{
    unsigned misses = 0;
    for (uint64_t line = first >> cache->shift; line <= last >> cache->shift; line++)
        misses += lru_misses_line(cache, line);
    return misses;
}
