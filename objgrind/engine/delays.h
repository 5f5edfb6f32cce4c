/*
 * Takes accesses through the TLBs and the prefetcher, and prices what holds them up. The engine's
 * collector and a replay's trials both count with it.
 */
#pragma once

#include "objgrind/engine/simulation.h"
#include "objgrind/profile/events.h"
#include "objgrind/sim/prefetcher.h"
#include "objgrind/sim/tlb.h"

/* The kinds of delay. One access may have a miss's and a TLB's. */
enum {
    /* A miss is supplier * PATTERN_COUNT + pattern */
    MISS_DELAYS = SUPPLIER_COUNT * PATTERN_COUNT,
    DELAY_SECOND_TLB = MISS_DELAYS, /* It had the page */
    DELAY_WALK,
    DELAY_FIRST_WALK, /* For a page that no TLB had ever held */
    DELAY_KINDS,
};

struct delay {
    uint16_t word, kind;
};

struct delay_finder {
    const struct machine *machine;
    const struct segment_store *segments;
    struct tlb tlbs[TLB_LEVELS];
    uint32_t last_tag;
    struct prefetcher prefetcher;
    struct known_site {
        uint32_t site; /* Plus one */
        uint32_t entry;
    } sites[1024];

    /* What was found. The caller empties it before each chunk's worth of words. */
    size_t count;
    struct delay delays[2 * CHUNK_MAX_WORDS];
};

/* On zeroed memory. */
void delay_finder_init(struct delay_finder *finder, const struct machine *machine,
                       const struct segment_store *segments);
void delay_finder_deinit(struct delay_finder *finder);

/* Takes words[from] up to words[to] through the TLBs. They need not form runs. */
void delays_of_words(struct delay_finder *finder, const uint64_t *words, size_t from, size_t to);
/* Takes misses through the prefetcher, and through the TLBs if `stand_for_words`. */
void delays_of_misses(struct delay_finder *finder, const uint64_t *words, const struct miss *miss,
                      const struct miss *end, bool stand_for_words);

/* Where the run of a data word starts; if there is none near, the word itself. */
static inline size_t fetch_before(const uint64_t *words, size_t word)
{
    for (size_t back = 1; back <= min(word, 4 * SEGMENT_MAX_ACCESSES); back++) {
        if (word_is_fetch(words[word - back]))
            return word - back;
    }
    return word;
}

/* Adds the events of stall_events() for so many delays of each kind. */
void costs_add_delays(struct costs *costs, const struct machine *machine,
                      const uint64_t counts[DELAY_KINDS]);
