/* Every segment described so far. They never move, so one thread may read while another adds. */
#pragma once

#include "objgrind/base/memory.h"
#include "objgrind/stream/records.h"

enum {
    SEGMENTS_PER_SHELF = 4096
};

struct segment_store {
    struct segment *shelves[MAX_SEGMENTS / SEGMENTS_PER_SHELF];
    uint32_t count; /* For the adding thread alone */
};

static inline const struct segment *segment_at(const struct segment_store *store, uint32_t index)
{
    return &store->shelves[index / SEGMENTS_PER_SHELF][index % SEGMENTS_PER_SHELF];
}

static inline void segment_store_add(struct segment_store *store, const struct segment *segment)
{
    struct segment **shelf = &store->shelves[store->count / SEGMENTS_PER_SHELF];
    if (!*shelf)
        *shelf = xcalloc(SEGMENTS_PER_SHELF, sizeof(**shelf));
    (*shelf)[store->count++ % SEGMENTS_PER_SHELF] = *segment;
}

static inline void segment_store_deinit(struct segment_store *store)
{
    for (size_t i = 0; i < ARRAY_SIZE(store->shelves) && store->shelves[i]; i++)
        free(store->shelves[i]);
}
