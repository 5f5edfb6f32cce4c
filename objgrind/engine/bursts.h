/*
 * Chooses the few runs that the finer measurements of a default run can afford to look at.
 *
 * A burst goes to code that has been busy or has missed since it was last looked at, so each hot
 * loop gets one early and start-up code gets none. Bursts are thus no uniform sample: scale what
 * they saw of a loop and object by the exact counts of that loop and object.
 */
#pragma once

#include "objgrind/engine/collector.h"

enum {
    BURST_SLOTS = 1024,
    BURST_MISS_WORDS = 64, /* A miss draws as much attention as this many words */
};

/* A zeroed one is ready. */
struct bursts {
    int64_t until_poll;
    uint64_t words, polls; /* Of the whole run */
    uint64_t spent;        /* In words looked at, or work worth as much */
    uint64_t middle, end;  /* Of the latest burst, as values of `spent` */
    uint32_t number;       /* Of the latest burst, from 1 */
    bool is_stormy;        /* The code missed very often when the latest burst began */
    struct burst_slot {
        uint32_t polls; /* That found this segment, since it was last looked at */
        uint32_t looks, last_burst;
    } slots[BURST_SLOTS];
};

/* Code that now misses very often is owed a new look, as when an FFT turns from rows to columns. */
static inline struct burst_slot *bursts_slot(struct bursts *bursts, uint32_t segment,
                                             bool is_stormy)
{
    return &bursts->slots[(segment + is_stormy * BURST_SLOTS / 2) % BURST_SLOTS];
}

bool bursts_poll(struct bursts *bursts, const struct observed_runs *runs);

static inline bool bursts_under_way(const struct bursts *bursts)
{
    return bursts->spent < bursts->end;
}

/* Call for all runs between bursts. True if a burst begins with these. */
static inline bool bursts_begin(struct bursts *bursts, const struct observed_runs *runs)
{
    size_t words = runs->to - runs->from;
    bursts->words += words;
    bursts->until_poll -= (int64_t)words + BURST_MISS_WORDS * (runs->misses_end - runs->misses);
    return unlikely(bursts->until_poll < 0) && bursts_poll(bursts, runs);
}

/* Call for each run of a burst. Code that comes only in its second half is still owed a look. */
static inline void bursts_note_run(struct bursts *bursts, uint64_t fetch)
{
    struct burst_slot *slot = bursts_slot(bursts, fetch_segment(fetch), bursts->is_stormy);
    if (slot->last_burst != bursts->number && bursts->spent < bursts->middle)
        *slot = (struct burst_slot){.looks = slot->looks + 1, .last_burst = bursts->number};
    bursts->spent += 1 + fetch_accesses(fetch);
}
