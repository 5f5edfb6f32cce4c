/* The shapes of caches. Neither the ways nor the number of sets need be a power of two. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "objgrind/base/error.h"

enum {
    CACHE_MIN_LINE = 32, /* So that the widest register spans two lines at most */
    CACHE_MAX_LINE = 4096,
    CACHE_MAX_WAYS = 4096,
    CACHE_MAX_LINES = 1 << 25,
    FIRST_LEVEL_MAX_SLOTS = 1 << 14,
};

struct cache_geometry {
    uint64_t bytes; /* 0 for a level that is absent */
    uint32_t ways, line;
};

enum cache_name {
    CACHE_I1,
    CACHE_D1,
    CACHE_L2,
    CACHE_LL,
    CACHE_NAME_COUNT
};

struct machine {
    struct cache_geometry caches[CACHE_NAME_COUNT];
};

/* "D1". */
const char *cache_name_text(enum cache_name name);

/* Reads "bytes,ways,line" and checks it. */
MUST_CHECK struct error *cache_geometry_parse(enum cache_name name, const char *text,
                                              struct cache_geometry *geometry);
MUST_CHECK struct error *cache_geometry_check(enum cache_name name,
                                              const struct cache_geometry *geometry);

static inline uint32_t cache_geometry_sets(const struct cache_geometry *geometry)
{
    return geometry->bytes / geometry->line / geometry->ways;
}
