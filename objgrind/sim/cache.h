/* A cache below the first level. Under LRU each set is kept in order of use, in vector registers.
 */
#pragma once

#include "objgrind/sim/line_keys.h"
#include "objgrind/sim/outcome.h"
#include "objgrind/sim/replacement.h"
#include "objgrind/sim/shadow.h"

enum {
    DESCENT_CAPACITY = 512
};

/* Accesses on their way down from the first level. */
struct descent {
    uint64_t accesses[DESCENT_CAPACITY + 4]; /* Data words, even for instructions */
    outcome_t outcomes[DESCENT_CAPACITY];
    uint16_t pending[DESCENT_CAPACITY + 1]; /* Those that every level so far has missed */
    size_t pending_count;

    /* For the level at hand, by line looked up: */
    uint32_t keys[2 * DESCENT_CAPACITY], sets[2 * DESCENT_CAPACITY + 16];
    uint16_t origins[2 * DESCENT_CAPACITY];
    uint16_t hits[2 * DESCENT_CAPACITY], verdicts[2 * DESCENT_CAPACITY];
};

struct cache {
    struct line_keys keys;
    uint32_t ways, set_stride; /* Sets are padded to whole vectors */
    uint32_t *tags;            /* Each key plus one, so that 0 is empty; the latest first */
    bool use_avx2;             /* Either way the results are the same */
    struct shadow shadow;
    unsigned page_bits; /* See cache_page_bits */

    /* Under any other policy than LRU, lines stay in their ways. */
    enum replacement replacement;
    union set_state {
        set_history history;
        uint8_t lives[16]; /* Times 16: how RRIP keeps it with AVX2, which is chosen once for all */
    } * states;
    uint8_t way_numbers[16]; /* 255 past the last way */
    struct way_tree tree;

    /*
     * Until some set may overflow, every line seen is still here and `tags` is not kept. This
     * counts the shadow's leaves that fall on each group of sets; it is NULL from then on.
     * Only LRU can do so, since the shadow keeps no more than the order of use.
     */
    uint16_t *leaves_by_group;
    size_t counted_leaves;
};

void cache_init(struct cache *cache, const struct cache_geometry *geometry);
/* Safe on a zeroed one. */
void cache_deinit(struct cache *cache);

/* Looks up the pending accesses, notes their classes at `level`, and leaves its misses pending. */
void cache_run(struct cache *cache, unsigned level, struct descent *descent);
