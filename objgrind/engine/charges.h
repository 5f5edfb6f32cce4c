/*
 * Charges accesses and misses to the sites that made them and the objects that they touched.
 *
 * Most sites keep to one object for long, so only their accesses to other objects are counted:
 * the rest are the segment's runs less those. A site that also keeps to one block is bound to its
 * range, and then a run only checks the address.
 */
#pragma once

#include "objgrind/engine/code.h"
#include "objgrind/engine/object_map.h"
#include "objgrind/engine/simulation.h"
#include "objgrind/engine/tally.h"

struct binding {
    VECTOR(uint32_t) sites; /* With some that have left it since */
};

struct charges {
    struct code *code;
    struct object_map *map;
    /* Keys: object, outcome, site. Outcome 0 counts accesses; any other, misses alone. */
    struct tally data;
    struct tally fetch_misses; /* Keys: the same, with the instruction for the object */

    VECTOR(struct binding) bindings; /* The first is unused */
    VECTOR(uint32_t) free_bindings;
    struct range_set bound; /* Values are bindings */
    size_t strays_until_review;
    unsigned reviews;
    bool use_avx2;
    uint32_t unusual[STRETCH_WORDS + SEGMENT_MAX_ACCESSES];
    uint64_t keys[STRETCH_WORDS + SEGMENT_MAX_ACCESSES];
};

enum {
    KEY_OBJECT_SHIFT = SITE_BITS + OUTCOME_BITS
};

static inline uint64_t charge_key(uint64_t object, uint64_t outcome, uint32_t site)
{
    return object << KEY_OBJECT_SHIFT | outcome << SITE_BITS | site;
}

/* It must not move afterwards. */
void charges_init(struct charges *charges, struct code *code, struct object_map *map);
void charges_deinit(struct charges *charges);

/*
 * Strays are the accesses outside their sites' bounds: each is the index in `words` of its run,
 * times SEGMENT_MAX_ACCESSES, plus its number. Give all the strays of the runs counted so far.
 */
void charge_strays(struct charges *charges, const uint64_t *words, const uint16_t *strays,
                   size_t count);
/* Charges misses up to the word `end`, and gives the next. */
const struct miss *charge_misses(struct charges *charges, const uint64_t *words,
                                 const struct miss *miss, size_t end);

/* Moves every count into the tallies and `swept_runs`. Needed before a segment runs 2^32 times. */
void charges_sweep(struct charges *charges);
void charges_zero(struct charges *charges);
