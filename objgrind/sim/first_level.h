/*
 * One core's instruction and data caches, which see every word of the stream.
 *
 * A hit only stamps its way with the time, and a hashed hint says which way that is, so it loads
 * nothing that an earlier hit has stored. A miss evicts the way with the lowest stamp, or the one
 * that pseudo-LRU would, which the stamps also tell.
 */
#pragma once

#include "objgrind/base/access_word.h"
#include "objgrind/sim/line_changes.h"
#include "objgrind/sim/outcome.h"
#include "objgrind/sim/stamped_set.h"

/* A word that missed. A fetch word has one of these for each of its lines that did. */
struct miss {
    uint16_t word;
    outcome_t outcome; /* A fetch's class is always MISS_CAPACITY here */
    /* Which of a fetch's lines, from 0. An access has 0, or the probe of its one line. */
    uint32_t part;
};
#define PART_IS_PROBE INSTRUCTION_PROBES

enum {
    MAX_MISSES_PER_WORD = 4,
    FIRST_LEVEL_SLOTS = 1 << PROBE_INDEX_BITS,
};

_Static_assert(FIRST_LEVEL_SLOTS == 2 * FIRST_LEVEL_MAX_SLOTS, "a hint must hold any slot");

struct first_cache {
    struct line_keys keys;
    uint32_t ways, set_stride; /* Sets are padded to whole vectors */
    uint32_t first_slot, slot_count;
    bool is_plru;
};

struct first_level {
    struct probe_rules probe_rules;
    struct first_cache instructions, data;
    stamp_t now;
    stamp_t last_stamp;   /* From here on it is time to restamp */
    uint32_t most_ghosts; /* Likewise */
    enum vectors vectors; /* With any, the results are the same */
    uint64_t *touched;    /* A bit for each key of the data cache */
    struct miss *next_miss;
    struct buffered_cache *buffered; /* If not NULL, it has the last word on data */

    struct way_queue queue;
    struct strip strip;
    uint32_t hints[FIRST_LEVEL_SLOTS]; /* A probe ^ its line's slot */
    _Alignas(64) uint32_t tags[FIRST_LEVEL_SLOTS];
    stamp_t stamps[FIRST_LEVEL_SLOTS];
    uint16_t far_hints[FIRST_LEVEL_SLOTS]; /* Slots to try: far data has the same tags as code */
    struct ghosts ghosts;
};

struct first_level *first_level_new(const struct machine *machine);
void first_level_free(struct first_level *level);

/* Drops the data line that holds `address`, as another core's write does. False if it was absent.
 */
bool first_level_invalidate(struct first_level *level, uint64_t address);
/* Whether the data cache has ever held any of the 64 aligned lines around `address`. */
bool first_level_has_been_near(struct first_level *level, uint64_t address);

/*
 * Runs words[from] up to words[to], reading up to 15 more. Appends the misses in order, and gives
 * the end of the list.
 */
struct miss *first_level_run(struct first_level *level, const uint64_t *words, size_t from,
                             size_t to, struct miss *misses);
