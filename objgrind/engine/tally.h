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

/* Adds one for each key. */
void tally_count(struct tally *tally, const uint64_t *keys, size_t count);
void tally_add(struct tally *tally, uint64_t key, uint64_t count);
void tally_flush(struct tally *tally);
