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
#include "objgrind/sim/outcome.h"

/* Half as wide would do, but a processor stores 16 bits at under half the rate of 32. */
typedef int32_t stamp_t;
enum {
    NO_STAMP = 0,                  /* An empty way, or a ghost whose line has come back */
    PADDING_STAMP = (1 << 27) - 1, /* Fills a set to whole vectors */
    STAMP_LANES = 8,
    GHOST_CAPACITY = (1 << 17) + 80, /* So that its arrays fall in different sets of the host */
    GHOST_BUCKET_BITS = 15
};

struct ghosts {
    uint32_t lines;
    /* The cache's stamps, in whole vectors, and how many of them are padding. */
    const stamp_t *ways;
    uint32_t way_count, padding;

    stamp_t forgotten;             /* No stamp up to this one is among the N newest */
    stamp_t safe_from, safe_until; /* Until then, stamps from this one on are among them */
    stamp_t *recent_misses;        /* The times of the fully associative cache's last N */
    uint32_t misses, recent_mask;

    /* In order of eviction. Ghost 0 ends every chain. */
    uint32_t count;
    uint32_t last_forgotten; /* No ghost up to this one matters */
    uint32_t buckets[1 << GHOST_BUCKET_BITS];
    uint32_t keys[GHOST_CAPACITY];
    uint32_t older[GHOST_CAPACITY]; /* In its bucket */
    stamp_t evicted_at[GHOST_CAPACITY];
    stamp_t stamps[GHOST_CAPACITY];
};

/* On zeroed memory. */
void ghosts_init(struct ghosts *ghosts, uint32_t lines, const stamp_t *ways, uint32_t way_count);
void ghosts_deinit(struct ghosts *ghosts);
/* Drops the ghosts that can no longer matter. */
void ghosts_compact(struct ghosts *ghosts);
/* Forgets the bounds, once the stamps have been renumbered to end before `now`. */
void ghosts_start_afresh(struct ghosts *ghosts, stamp_t now);

/* Keys are scrambled already, and those of a stream lie side by side. */
static inline uint32_t *ghosts_bucket(struct ghosts *ghosts, uint32_t key)
{
    return &ghosts->buckets[key % (1U << GHOST_BUCKET_BITS)];
}

static inline void ghosts_add(struct ghosts *ghosts, uint32_t key, stamp_t stamp, stamp_t now)
{
    uint32_t *bucket = ghosts_bucket(ghosts, key);
    uint32_t index = ghosts->count++;
    ghosts->keys[index] = key;
    ghosts->older[index] = *bucket;
    ghosts->evicted_at[index] = now;
    ghosts->stamps[index] = stamp;
    *bucket = index;
}

typedef stamp_t stamp_vector __attribute__((vector_size(32), aligned(4), may_alias));

static inline uint32_t ghosts_count_newer(struct ghosts *ghosts, stamp_t stamp)
{
    stamp_vector newer = {0};
#pragma GCC unroll 4
    for (uint32_t way = 0; way < ghosts->way_count; way += STAMP_LANES)
        newer -= *(const stamp_vector *)(ghosts->ways + way) > stamp;
    *(stamp_vector *)(ghosts->stamps + ghosts->count) = (stamp_vector){0} + NO_STAMP;
    /* A ghost that was evicted before the stamp is older than it. */
    for (uint32_t first = round_up(ghosts->count, STAMP_LANES);
         first && (first >= ghosts->count || ghosts->evicted_at[first] > stamp);) {
        first -= STAMP_LANES;
        newer -= *(const stamp_vector *)(ghosts->stamps + first) > stamp;
    }
    uint32_t sum = 0;
    for (unsigned lane = 0; lane < STAMP_LANES; lane++)
        sum += newer[lane];
    return sum - ghosts->padding;
}

/* N misses of the fully associative cache push out all that was there before them. */
static inline void ghosts_forget(struct ghosts *ghosts)
{
    stamp_t miss = ghosts->recent_misses[(ghosts->misses - ghosts->lines) & ghosts->recent_mask];
    ghosts->forgotten = max(ghosts->forgotten, miss - 1);
}

/* Call now and then, so that few look-ups get as far as a ghost. */
static inline void ghosts_tidy(struct ghosts *ghosts)
{
    enum {
        STEP = 16
    };
    ghosts_forget(ghosts);
    while (ghosts->last_forgotten + STEP < ghosts->count &&
           ghosts->evicted_at[ghosts->last_forgotten + STEP] <= ghosts->forgotten)
        ghosts->last_forgotten += STEP;
}

static inline bool ghosts_holds_stamp(struct ghosts *ghosts, stamp_t stamp, stamp_t now)
{
    ghosts_forget(ghosts);
    if (stamp <= ghosts->forgotten)
        return false;
    if (now - stamp <= (int32_t)ghosts->lines ||
        (stamp >= ghosts->safe_from && now < ghosts->safe_until))
        return true;
    int32_t room =
        ghosts->lines - (ghosts_count_newer(ghosts, stamp) - 1); /* Less its own new one */
    if (room <= 0) {
        ghosts->forgotten = stamp;
        return false;
    }
    ghosts->safe_from = stamp;
    ghosts->safe_until = now + room;
    return true;
}

/* The class of a line's miss, once it is filled. MISS_COLD says only that it has no ghost. */
static inline enum miss_class ghosts_recall(struct ghosts *ghosts, uint32_t key, stamp_t now)
{
    enum miss_class class = MISS_COLD;
    size_t index = *ghosts_bucket(ghosts, key);
    for (; unlikely(index > ghosts->last_forgotten); index = ghosts->older[index]) {
        if (ghosts->keys[index] != key)
            continue;
        bool held = ghosts_holds_stamp(ghosts, ghosts->stamps[index], now);
        ghosts->stamps[index] = NO_STAMP;
        if (held)
            return MISS_CONFLICT;
        class = MISS_CAPACITY;
        break;
    }
    ghosts->recent_misses[ghosts->misses++ & ghosts->recent_mask] = now;
    return class;
}
