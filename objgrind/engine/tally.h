/* Counts by 64-bit key, behind a direct-mapped cache that makes the usual count one increment. */
#pragma once

#include "objgrind/base/index_map.h"
#include "objgrind/base/vector.h"

enum {
    TALLY_CACHE_BITS = 15
};

struct tally_row {
    uint64_t key, count; /* No key is all ones */
};

struct tally {
    struct tally_row *cache;
    VECTOR(struct tally_row) rows; /* Whole only after tally_flush */
    struct index_map row_by_key;
};

void tally_init(struct tally *tally);
void tally_deinit(struct tally *tally);

void tally_add(struct tally *tally, uint64_t key, uint64_t count);
void tally_flush(struct tally *tally);

static inline struct tally_row *tally_entry(struct tally_row *cache, uint64_t key)
{
    return &cache[key * 0x9e3779b97f4a7c15ULL >> (64 - TALLY_CACHE_BITS)];
}

/* Adds one. `cache` is the tally's, which a loop can keep in a register. */
static inline void tally_count(struct tally *tally, struct tally_row *cache, uint64_t key)
{
    struct tally_row *entry = tally_entry(cache, key);
    if (likely(entry->key == key))
        entry->count++;
    else
        tally_add(tally, key, 1);
}
