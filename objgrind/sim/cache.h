/* A cache below the first level. It takes a descent's lines in a few short passes. */
#pragma once

#include "objgrind/sim/descent.h"
#include "objgrind/sim/set_visits.h"
#include "objgrind/sim/shadow.h"

struct cache {
    struct line_keys keys;
    struct set_rules rules;
    uint32_t set_stride;
    uint32_t *tags; /* Each key plus one */
    union set_state *states;
    enum vectors vectors; /* With any, the results are the same, but it must not change */
    struct shadow shadow;
    unsigned page_bits; /* See cache_page_bits */

    /*
     * Until some set may overflow, every line seen is still here, and only its time is kept. This
     * counts the shadow's leaves that fall on each group of sets; it is NULL from then on.
     * Only LRU can do so, since the times give no more than the order of use.
     */
    uint16_t *leaves_by_group;
};

void cache_init(struct cache *cache, const struct cache_geometry *geometry,
                enum footprint footprint);
/* Safe on a zeroed one. */
void cache_deinit(struct cache *cache);

/* Looks up the pending accesses, notes their classes at `level`, and leaves its misses pending. */
void cache_run(struct cache *cache, unsigned level, struct descent *descent);
