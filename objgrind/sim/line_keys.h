/* Names lines with 32 bits. A near line's key is its number; any key is in its line's set. */
#pragma once

#include "objgrind/base/index_map.h"
#include "objgrind/sim/geometry.h"

#define FAR_KEYS (1U << 31)
/* No line has this key, or any above. */
#define NO_LINE_KEY (UINT32_MAX - (1U << 17) + 1)

typedef uint32_t key_vector __attribute__((vector_size(32), aligned(4), may_alias));
enum {
    KEY_LANES = sizeof(key_vector) / sizeof(uint32_t),
    REGION_LINES = 1 << 18,
    RECENT_REGIONS = 16
};

struct line_keys {
    unsigned shift;
    uint32_t sets;
    uint64_t reciprocal; /* Of `sets`; 0 for a power of two */
    struct index_map far_regions;
    struct far_region {
        uint64_t first_line;
        uint32_t lines, first_key;
    } recent_regions[RECENT_REGIONS];
};

void line_keys_init(struct line_keys *keys, const struct cache_geometry *geometry);
void line_keys_deinit(struct line_keys *keys);

/* If any of them holds the line, this does. */
static inline struct far_region *recent_region(struct line_keys *keys, uint64_t line)
{
    return &keys->recent_regions[line / REGION_LINES % RECENT_REGIONS];
}

uint32_t line_keys_far(struct line_keys *keys, uint64_t line);

static inline uint32_t line_key(struct line_keys *keys, uint64_t line)
{
    return likely(line < FAR_KEYS) ? line : line_keys_far(keys, line);
}

/* key % sets, without a division. */
static inline uint32_t key_set(uint32_t key, uint32_t sets, uint64_t reciprocal)
{
    if (likely(!reciprocal))
        return key & (sets - 1);
    return (unsigned __int128)(reciprocal * key) * sets >> 64;
}
