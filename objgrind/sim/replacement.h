/*
 * Pseudo-LRU and RRIP, for sets whose lines stay in their ways. Each set keeps one word, from 0.
 *
 * Pseudo-LRU halves the ways again and again, the first half being the smaller, and each division
 * remembers which half was used last. RRIP is the static kind with two bits: a line comes in with
 * one life, has three after a hit, and loses one whenever no line of its set has none.
 */
#pragma once

#include "objgrind/sim/geometry.h"

typedef uint64_t set_history;

/* For each way, a bit for each division above it, and which of those have it in the first half. */
struct way_tree {
    uint32_t divisions[MOST_WAYS_WITHOUT_LRU], in_first_half[MOST_WAYS_WITHOUT_LRU];
};

static inline void way_tree_init(struct way_tree *tree, uint32_t ways)
{
    *tree = (struct way_tree){0};
    for (uint32_t way = 0; way < min(ways, MOST_WAYS_WITHOUT_LRU); way++) {
        for (uint32_t low = 0, high = ways; high - low > 1 && ways <= MOST_WAYS_WITHOUT_LRU;) {
            uint32_t middle = (low + high) / 2;
            tree->divisions[way] |= 1U << middle;
            tree->in_first_half[way] |= (uint32_t)(way < middle) << middle;
            *(way < middle ? &high : &low) = middle;
        }
    }
}

static inline set_history plru_use(const struct way_tree *tree, set_history history, uint32_t way)
{
    return (history & ~tree->divisions[way]) | tree->in_first_half[way];
}

/* Of a full set. */
static inline uint32_t plru_victim(set_history history, uint32_t ways)
{
    uint32_t low = 0;
    for (uint32_t high = ways; high - low > 1;) {
        uint32_t middle = (low + high) / 2;
        *(history >> middle & 1 ? &low : &high) = middle;
    }
    return low;
}

/* The low bits of the ways' lives are the low half of the word. */
static inline set_history rrip_hit(set_history history, uint32_t way)
{
    return history | 0x100000001ULL << way;
}

/* Chooses the way for a new line, which is an empty one while there is any. */
static inline uint32_t rrip_fill(set_history *history, uint32_t ways)
{
    uint32_t all = UINT32_MAX >> (32 - ways), ones = *history, twos = *history >> 32;
    twos = twos == all ? 0 : twos;
    uint32_t borrow = (ones | twos) == all ? all : 0;
    twos &= ones | ~borrow;
    ones ^= borrow;
    uint32_t way = __builtin_ctz(~(ones | twos));
    *history = (set_history)twos << 32 | ones | 1U << way;
    return way;
}

/* Notes a use of `way`. For a new line that is the first empty way, or `ways`; gives its way. */
static inline uint32_t history_use(const struct way_tree *tree, enum replacement replacement,
                                   uint32_t ways, set_history *history, uint32_t way, bool is_hit)
{
    if (replacement == REPLACE_RRIP && !is_hit)
        return rrip_fill(history, ways);
    if (way == ways)
        way = plru_victim(*history, ways);
    *history =
        replacement == REPLACE_RRIP ? rrip_hit(*history, way) : plru_use(tree, *history, way);
    return way;
}
