/*
 * A fully associative LRU cache that holds no lines, only times.
 *
 * Each look-up has a time. A time is live while it is the last use of a line that this cache
 * holds, so exactly `lines` times are live. A line is here if its previous use is live; if it is
 * not, the oldest live time dies to make room. The cache starts full of times that no line owns.
 */
#pragma once

#include <emmintrin.h>
#include <stddef.h>
#include <stdint.h>

#include "objgrind/base/attributes.h"

enum {
    SHADOW_BLOCK = 64
};

/* Time 0 is never live. */
struct shadow {
    uint8_t *dead;  /* By time, for those beyond the oldest block: 0xff or 0 */
    uint32_t block; /* The first time of the oldest block that has a live one */
    uint64_t live;  /* That block's times */
    uint32_t first_time, lines, window;
    /* Only between shadow_rank and shadow_restart: */
    uint64_t *live_by_block;
    uint32_t *rank_by_block;
};

/* Times run from `first_time`, a multiple of SHADOW_BLOCK, to below `window`. */
void shadow_init(struct shadow *shadow, uint32_t first_time, uint32_t lines, uint32_t window);
void shadow_deinit(struct shadow *shadow);

static inline uint64_t shadow_live_bits(const uint8_t *dead)
{
    uint64_t bits = 0;
    for (unsigned i = 0; i < SHADOW_BLOCK; i += 16)
        bits |= (uint64_t)_mm_movemask_epi8(_mm_load_si128((const __m128i *)(dead + i))) << i;
    return ~bits;
}

/* Takes each look-up's previous time of use, in order, and sets it to 0 where that misses. */
static inline void shadow_run(struct shadow *shadow, uint32_t *previous, size_t count)
{
    uint8_t *restrict dead = shadow->dead;
    uint32_t block_end = shadow->block + SHADOW_BLOCK;
    uint64_t live = shadow->live;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        uint32_t time = previous[i];
        if (likely(time >= block_end)) {
            dead[time] = 0xff;
            continue;
        }
        uint64_t own = live & (uint64_t)(time + SHADOW_BLOCK >= block_end) << time % SHADOW_BLOCK;
        previous[i] = own != 0;
        live ^= own ? own : live & -live;
        for (; unlikely(!live); block_end += SHADOW_BLOCK)
            live = shadow_live_bits(dead + block_end);
    }
    shadow->block = block_end - SHADOW_BLOCK;
    shadow->live = live;
}

/*
 * When the window is used up, live times move to its start, keeping their order: call
 * shadow_rank, then shadow_new_time for each time that is held elsewhere, then shadow_restart.
 */
void shadow_rank(struct shadow *shadow, uint32_t now);
/* Gives the new time that follows the live ones. */
uint32_t shadow_restart(struct shadow *shadow, uint32_t now);

/* 0 if the time is not live. */
static inline uint32_t shadow_new_time(const struct shadow *shadow, uint32_t time)
{
    uint64_t live = shadow->live_by_block[time / SHADOW_BLOCK], own = 1ULL << time % SHADOW_BLOCK;
    uint32_t rank = shadow->rank_by_block[time / SHADOW_BLOCK];
    return live & own ? rank + __builtin_popcountll(live & (own - 1)) : 0;
}
