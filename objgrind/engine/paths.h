/*
 * Remembers the windows of the stream that keep coming back, so that a dozen runs are counted and
 * checked at one go.
 *
 * A path is the runs of a window, but for the last, which only says what follows. Its accesses have
 * watches of their own, so a function's may be bound to a different object for each caller.
 */
#pragma once

#include "objgrind/engine/passages.h"
#include "objgrind/engine/stretch.h"

enum {
    PATH_TRANSFERS = 16,
    PATH_HASH_BITS = 15,
    PATH_CANDIDATES = 4096,
};

struct path {
    /*
     * By lane. A word fits if its high half is `high`, and its low half less `low` is at most
     * `last` as a signed number. A fetch word fits only itself.
     */
    _Alignas(64) uint32_t high[WINDOW_WORDS];
    uint32_t low[WINDOW_WORDS];
    int32_t last[WINDOW_WORDS];
    uint64_t weight;
    uint32_t runs;              /* Since the last sweep */
    uint32_t fetches, accesses; /* A bit for each word */
    uint32_t transfer_count;
    _Alignas(32) uint32_t edges[PATH_TRANSFERS];
    uint64_t transfers[PATH_TRANSFERS];
};

/* The order in which one shuffle leaves the halves of eight words. */
static inline unsigned path_lane(unsigned word)
{
    return (word & ~6U) | (word & 2) << 1 | (word & 4) >> 1;
}

/*
 * The words that fit become `count` from `first` on, which must all have the same high half. For
 * none, it is all ones, which no access is.
 */
static inline void path_set_bounds(struct path *path, unsigned word, uint64_t first, uint32_t count)
{
    unsigned lane = path_lane(word);
    first = count ? first : UINT64_MAX;
    path->high[lane] = first >> 32;
    path->low[lane] = first + (1U << 31);
    path->last[lane] = (int32_t)(max(count, 1) + INT32_MAX);
}

struct paths {
    struct path *all; /* No window fits the first */
    uint32_t count;
    uint32_t latest;
    int64_t credit; /* In words: paths are made no faster than they can pay for themselves */
    uint16_t by_hash[1 << PATH_HASH_BITS];
    struct path_candidate {
        uint16_t tag, sightings;
    } candidates[PATH_CANDIDATES];
};

void paths_init(struct paths *paths);
void paths_deinit(struct paths *paths);

static inline uint16_t *paths_entry(struct paths *paths, uint32_t hash)
{
    return &paths->by_hash[hash >> (32 - PATH_HASH_BITS)];
}

/* Call for each window that has no path. True if it should have one. */
bool paths_want(struct paths *paths, uint32_t hash);
/* Makes room for one more. It may give a path that is in use, which must then be retired. */
uint32_t paths_next(struct paths *paths);
/* Makes the path that of a window. No access fits it yet. */
void paths_remember(struct paths *paths, uint32_t index, const uint64_t *window, uint32_t hash,
                    struct passages *passages);

/* Adds to `swept_runs` of its segments, and zeroes its own count. */
void path_sweep(struct path *path, struct code *code);
