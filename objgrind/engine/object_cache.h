/*
 * Remembers which object owns each address, and answers in two loads and no branch.
 *
 * A page that one object fills needs only its entry; any other has a leaf, with a cell for each
 * granule, which pages that look alike may share. It is only a cache: any address may be
 * UNKNOWN_OBJECT, and then the map is asked.
 */
#pragma once

#include "objgrind/base/access_word.h"
#include "objgrind/engine/statics.h"

enum {
    PAGE_SHIFT = 12,
    PAGE_OFFSET_MASK = (1 << PAGE_SHIFT) - 1
};

struct object_cache {
    uint32_t *pages; /* The index of the page's first cell << 6 | the shift of its granule */
    uint16_t *cells;
    struct leaf_store *leaves;
};

void object_cache_init(struct object_cache *cache);
void object_cache_deinit(struct object_cache *cache);

static inline uint32_t object_cache_get(struct object_cache cache, uint64_t address)
{
    if (unlikely(address >= NEAR_ADDRESS_LIMIT))
        return UNKNOWN_OBJECT;
    uint64_t entry = cache.pages[address >> PAGE_SHIFT];
    return cache.cells[(entry >> 6) + ((address & PAGE_OFFSET_MASK) >> (entry & 63))];
}

/* Learns the part of `span` in the page of `address`. Heap blocks need granules of 8 bytes only. */
void object_cache_learn(struct object_cache *cache, uint64_t address, struct span span,
                        bool byte_granules);

/* Lets the page of `address` share its leaf if it can, so that a large heap needs few. */
void object_cache_share(struct object_cache *cache, uint64_t address);

/* The range has changed hands. Its object may be UNKNOWN_OBJECT. */
void object_cache_update(struct object_cache *cache, struct span span);
