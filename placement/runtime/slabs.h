/*
 * Address space for planned heap blocks. It is one reservation, so that a pointer tells by
 * arithmetic whether it is ours and which slab it lies in: a zone for each power of two, cut into
 * slots of that size.
 */
#pragma once

#include "placement/runtime/regions.h"

#pragma GCC visibility push(hidden)

enum {
    SMALLEST_SLOT_BITS = 17,
    ZONE_BITS = 40,
    ZONE_COUNT = ZONE_BITS - SMALLEST_SLOT_BITS + 1,
    /* A slab in use costs two of the 65,530 mappings that Linux allows a process. */
    SLOTS_PER_ZONE = 1024,
};

/* Blocks of one object and one size. */
struct slab {
    struct region region;  /* Its blocks lie from the origin on */
    LIST_ENTRY(slab) link; /* Among those with room, or the unused */
    struct pool *pool;
    size_t block_bytes, capacity;
    size_t live, ever_used;
    void *free_blocks;
};

extern uintptr_t zones_start, zones_bytes;
extern struct slab slabs[ZONE_COUNT][SLOTS_PER_ZONE];

static inline bool is_planned_block(const void *block)
{
    return (uintptr_t)block - zones_start < zones_bytes;
}

static inline struct slab *slab_of(const void *block)
{
    uintptr_t offset = (uintptr_t)block - zones_start, zone = offset >> ZONE_BITS;
    return &slabs[zone][offset % (1UL << ZONE_BITS) >> (SMALLEST_SLOT_BITS + zone)];
}

void slabs_start(void);
/* An empty slab, which may be one that was retired and has another capacity. NULL if none. */
struct slab *slab_obtain(uint32_t object, size_t block_bytes, size_t capacity);
void slab_retire(struct slab *slab);

#pragma GCC visibility pop
