/*
 * Charges accesses and misses to the sites that made them and the objects that they touched.
 *
 * Most sites keep to one object for long, so only their accesses to other objects are counted:
 * the rest are the segment's runs less those. A site that also keeps to one block is bound to its
 * range, and then a run only checks the address. Each path that a site is part of watches it
 * apart, in the same way.
 */
#pragma once

#include "objgrind/engine/code.h"
#include "objgrind/engine/object_map.h"
#include "objgrind/engine/paths.h"
#include "objgrind/engine/simulation.h"
#include "objgrind/engine/tally.h"

struct binding {
    VECTOR(uint32_t) watches; /* With some that have left it since */
};

struct charges {
    struct code *code;
    struct paths *paths;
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
};

enum {
    KEY_OBJECT_SHIFT = SITE_BITS + OUTCOME_BITS
};

static inline uint64_t charge_key(uint64_t object, uint64_t outcome, uint32_t site)
{
    return object << KEY_OBJECT_SHIFT | outcome << SITE_BITS | site;
}

/* It must not move afterwards. */
void charges_init(struct charges *charges, struct code *code, struct paths *paths,
                  struct object_map *map);
void charges_deinit(struct charges *charges);

/* Call these three in turn for every stretch whose runs are counted, before the next is. */
void charge_strays(struct charges *charges, const struct stretch *stretch);
/* Gives the first miss after the stretch. */
const struct miss *charge_misses(struct charges *charges, const struct stretch *stretch,
                                 const struct miss *miss);
/* Lets the watches of a few strays learn from them. */
void charges_review(struct charges *charges, const struct stretch *stretch);

/* Ends every binding to a part of the range. `context` is the charges. */
void charges_unbind(void *context, uint64_t start, uint64_t end);

/* Watches a new path, whose window has just been charged. */
void charges_watch_path(struct charges *charges, uint32_t path, const uint64_t *window);
/* Moves its counts out, so that its place can be used again. */
void charges_retire_path(struct charges *charges, uint32_t path);

/* Moves every count into the tallies and `swept_runs`. Needed before a segment runs 2^32 times. */
void charges_sweep(struct charges *charges);
void charges_zero(struct charges *charges);
