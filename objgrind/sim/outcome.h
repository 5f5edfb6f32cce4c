/*
 * How an access fared, by Cachegrind's rules: true LRU, write-allocate, and an access across two
 * lines is one access and at most one miss, which looks up both lines in the level below.
 *
 * A miss is cold on the line's first touch in that cache, a conflict if a fully associative LRU
 * cache of the same size would have hit, and otherwise due to capacity. An access that misses
 * twice has the class of its lower line.
 */
#pragma once

#include <stdint.h>

/* In the order of the events. */
enum miss_class {
    NO_MISS,
    MISS_COLD,
    MISS_CAPACITY,
    MISS_CONFLICT,
    MISS_COHERENCE
};

/* An enum miss_class for each level, L1 lowest. */
typedef uint16_t outcome_t;
enum {
    OUTCOME_LEVELS = 3,
    OUTCOME_LEVEL_BITS = 3,
    OUTCOME_BITS = 9
};

static inline enum miss_class outcome_class(outcome_t outcome, unsigned level)
{
    return outcome >> level * OUTCOME_LEVEL_BITS & ((1 << OUTCOME_LEVEL_BITS) - 1);
}
