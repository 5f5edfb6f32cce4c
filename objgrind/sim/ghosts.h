/*
 * Tells conflict from capacity for a first-level cache, at no cost to its hits.
 *
 * Each way is stamped with its time of last use, and an evicted line leaves a ghost with its
 * stamp. A fully associative cache of N lines holds a line if fewer than N stamps are newer than
 * its own. Two bounds settle most misses; the rest count the stamps.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "objgrind/base/attributes.h"

typedef int16_t stamp_t;
#define NO_STAMP INT16_MIN      /* An empty way, or a ghost whose line has come back */
#define PADDING_STAMP INT16_MAX /* Fills a set to whole vectors */

enum {
    STAMP_LANES = 16,
    GHOST_CAPACITY = 1 << 16,
    GHOST_BUCKET_BITS = 13
};

struct ghosts {
    uint32_t lines;
    /* The cache's stamps, in whole vectors, and how many of them are padding. */
    const stamp_t *ways;
    uint32_t way_count, padding;

    stamp_t forgotten;             /* No stamp up to this one is among the N newest */
    int32_t safe_from, safe_until; /* Until then, stamps from this one on are among them */
    stamp_t *recent_misses;        /* The times of the fully associative cache's last N */
    uint32_t next_miss;

    /* In order of eviction. Ghost 0 ends every chain. */
    uint32_t count;
    uint16_t buckets[1 << GHOST_BUCKET_BITS];
    struct ghost {
        uint32_t key;
        uint16_t older; /* In its bucket */
        stamp_t evicted_at;
    } list[GHOST_CAPACITY];
    stamp_t stamps[GHOST_CAPACITY + STAMP_LANES];
};

/* On zeroed memory. */
void ghosts_init(struct ghosts *ghosts, uint32_t lines, const stamp_t *ways, uint32_t way_count);
void ghosts_deinit(struct ghosts *ghosts);
/* Forgets the ghosts and the bounds, as stamps are about to be renumbered. */
void ghosts_clear(struct ghosts *ghosts);

/* The keys here are hashed already. */
static inline uint16_t *ghosts_bucket(struct ghosts *ghosts, uint32_t key)
{
    return &ghosts->buckets[key % (1U << GHOST_BUCKET_BITS)];
}

static inline void ghosts_add(struct ghosts *ghosts, uint32_t key, stamp_t stamp, stamp_t now)
{
    uint16_t *bucket = ghosts_bucket(ghosts, key);
    uint32_t index = ghosts->count++;
    ghosts->list[index] = (struct ghost){key, *bucket, now};
    ghosts->stamps[index] = stamp;
    *bucket = index;
}

typedef stamp_t stamp_vector __attribute__((vector_size(32), aligned(2), may_alias));

static inline uint32_t ghosts_count_newer(struct ghosts *ghosts, stamp_t stamp)
{
    stamp_vector newer = {0};
#pragma GCC unroll 4
    for (uint32_t way = 0; way < ghosts->way_count; way += STAMP_LANES)
        newer -= *(const stamp_vector *)(ghosts->ways + way) > stamp;
    *(stamp_vector *)(ghosts->stamps + ghosts->count) = (stamp_vector){0} + NO_STAMP;
    /* A ghost that was evicted before the stamp is older than it. */
    for (uint32_t first = round_up(ghosts->count, STAMP_LANES);
         first && (first >= ghosts->count || ghosts->list[first].evicted_at > stamp);) {
        first -= STAMP_LANES;
        newer -= *(const stamp_vector *)(ghosts->stamps + first) > stamp;
    }
    uint16_t sum = 0;
    for (unsigned lane = 0; lane < STAMP_LANES; lane++)
        sum += newer[lane];
    return (uint16_t)(sum - ghosts->padding);
}

static inline bool ghosts_holds_stamp(struct ghosts *ghosts, stamp_t stamp, stamp_t now)
{
    if (stamp <= ghosts->forgotten)
        return false;
    if (now - stamp <= (int32_t)ghosts->lines ||
        (stamp >= ghosts->safe_from && now < ghosts->safe_until))
        return true;
    int32_t room = ghosts->lines - ghosts_count_newer(ghosts, stamp);
    if (room <= 0) {
        ghosts->forgotten = stamp;
        return false;
    }
    ghosts->safe_from = stamp;
    ghosts->safe_until = now + room;
    return true;
}

/* For a line that has missed, before it is filled: would the fully associative cache have hit? */
static inline bool ghosts_recall(struct ghosts *ghosts, uint32_t key, stamp_t now)
{
    uint32_t index = *ghosts_bucket(ghosts, key);
    for (; ghosts->list[index].evicted_at > ghosts->forgotten; index = ghosts->list[index].older) {
        if (ghosts->list[index].key != key)
            continue;
        stamp_t stamp = ghosts->stamps[index];
        bool held = ghosts_holds_stamp(ghosts, stamp, now);
        ghosts->stamps[index] = NO_STAMP;
        if (held)
            return true;
        break;
    }
    /* N misses push out all that was there before them. */
    uint32_t next = ghosts->next_miss;
    ghosts->forgotten = max(ghosts->forgotten, ghosts->recent_misses[next]);
    ghosts->recent_misses[next] = now;
    ghosts->next_miss = next + 1 < ghosts->lines ? next + 1 : 0;
    return false;
}
