/*
 * One set-associative cache, with Cachegrind's rules: true LRU, write-allocate, and an access
 * across two lines is one access and at most one miss.
 *
 * A miss is cold on the line's first touch in this cache, a conflict if a fully associative LRU
 * cache of the same size would have hit, and otherwise due to capacity. An access that misses
 * twice has the class of its lower line.
 */
#pragma once

#include "objgrind/sim/geometry.h"
#include "objgrind/sim/line_table.h"
#include "objgrind/sim/shadow.h"

enum {
    CACHE_MAX_LIST = 1 << 14
};

/* In the order of the events. */
enum miss_class {
    NO_MISS,
    MISS_COLD,
    MISS_CAPACITY,
    MISS_CONFLICT,
    MISS_COHERENCE
};

struct access_list {
    const uint64_t *addresses;
    const uint8_t *last_bytes; /* Each size less one; no access is longer than a line */
    size_t count;              /* At most CACHE_MAX_LIST */
};

struct miss {
    uint16_t index; /* In the list */
    uint16_t class;
};

/*
 * A hit only stamps its way with the time: the line table says which way that is, with no search,
 * and a miss evicts the way with the lowest stamp.
 */
struct cache {
    unsigned line_shift, way_bits;
    uint32_t sets, ways;
    uint32_t set_stride, slot_count; /* Sets are padded to whole vectors */
    bool use_avx2;                   /* Either way the results are the same */

    /* Negative: the line is in slot `slot_count + state`. Else: `epoch` + its last time of use. */
    struct line_table lines;
    uint32_t *times;   /* By slot; 0 if empty */
    uint32_t *owners;  /* By slot: the index of its line's state */
    uint32_t *evicted; /* By time: the index of the state of a line evicted with that stamp */
    uint32_t now, epoch;
    uint32_t leaf_budget, epoch_limit; /* Beyond either, the line table is built anew */
    struct shadow shadow;

    /* For the list at hand: */
    uint32_t *previous; /* By look-up */
    struct line_miss {
        uint64_t key;
        uint32_t index, time;
    } * line_misses;
};

void cache_init(struct cache *cache, const struct cache_geometry *geometry);
void cache_deinit(struct cache *cache);

/* Writes the misses in order, and gives their number. `misses` has room for one more. */
size_t cache_run(struct cache *cache, struct access_list list, struct miss *misses);
