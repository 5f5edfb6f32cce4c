/*
 * The fully associative LRU cache that tells conflict from capacity below the first level.
 *
 * Each look-up has a time, and each line of memory remembers its last. A time is live while its
 * line is in this cache, so exactly `lines` times are live. A line whose time is not live misses,
 * and the oldest live time dies to make room. The cache starts full of times that no line owns.
 */
#pragma once

#include <emmintrin.h>
#include <stdbool.h>
#include <stdint.h>

#include "objgrind/base/vector.h"

enum {
    SHADOW_BLOCK = 64,
    LEAF_LINES = 64
};

/* What a line remembers, if not a time. */
enum {
    NEVER_USED,
    USED_LONG_AGO
};

/* The part of a shadow that a loop keeps in registers. */
struct shadow_state {
    uint32_t now;
    uint32_t block;  /* The first time of the oldest block that has a live one */
    uint64_t live;   /* That block's times */
    uint32_t *times; /* By line, in leaves. The first leaf stands in for all that are absent */
};

struct shadow {
    struct shadow_state state;
    uint32_t lines;

    /* These cover the window, which starts at `epoch`. */
    uint32_t epoch, window;
    uint8_t *dead;    /* 0xff or 0, for the times beyond the oldest block */
    uint32_t *owners; /* Indices into `times` */

    uint32_t *directory;     /* By key / LEAF_LINES: where its leaf starts */
    uint64_t *used;          /* Likewise: the lines that a dropped leaf had seen */
    VECTOR(uint32_t) leaves; /* Each one's place in the directory */
    size_t time_capacity;
    uint32_t leaf_budget, epoch_limit; /* Past either, leaves without a live time are dropped */
};

/* `most` bounds the look-ups between two calls of shadow_make_room. */
void shadow_init(struct shadow *shadow, uint32_t lines, uint32_t most);
void shadow_deinit(struct shadow *shadow);
void shadow_make_room(struct shadow *shadow, uint32_t look_ups);

/* Gives the key a leaf, and its index in `state.times`, which may move. */
uint32_t shadow_add_leaf(struct shadow *shadow, uint32_t key);

static inline uint64_t shadow_live_bits(const uint8_t *dead)
{
    uint64_t bits = 0;
#pragma GCC unroll 4
    for (unsigned i = 0; i < SHADOW_BLOCK; i += 16)
        bits |= (uint64_t)_mm_movemask_epi8(_mm_load_si128((const __m128i *)(dead + i))) << i;
    return ~bits;
}

/*
 * Looks a line up, and gives 0 if this is its first use, 2 if it hits, and otherwise 1.
 * `fixed` is a copy of the shadow, so that the compiler knows that no store changes it.
 */
ALWAYS_INLINE unsigned shadow_look_up(struct shadow *shadow, const struct shadow *fixed,
                                      struct shadow_state *state, uint32_t key)
{
    uint32_t index = fixed->directory[key / LEAF_LINES] + key % LEAF_LINES;
    if (unlikely(index < LEAF_LINES)) {
        index = shadow_add_leaf(shadow, key);
        state->times = shadow->state.times;
    }
    uint32_t previous = state->times[index], age = previous - state->block;
    fixed->owners[state->now - fixed->epoch] = index;
    state->times[index] = state->now++;
    uint32_t missed = age >> 31;
    if (unlikely(age < SHADOW_BLOCK)) {
        missed = !(state->live >> age & 1);
        state->live &= ~(1ULL << age);
    }
    fixed->dead[(previous - fixed->epoch) & (missed - 1)] = 0xff;
    state->live &= state->live - missed;
    while (unlikely(!state->live)) {
        state->block += SHADOW_BLOCK;
        state->live = shadow_live_bits(fixed->dead + (state->block - fixed->epoch));
    }
    return 1 + (previous != NEVER_USED) - missed;
}
