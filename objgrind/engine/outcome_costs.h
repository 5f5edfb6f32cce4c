/* The miss events that an outcome stands for. */
#pragma once

#include "objgrind/base/attributes.h"
#include "objgrind/profile/events.h"
#include "objgrind/sim/outcome.h"

/* In the order of a level's events. */
enum access_role {
    AS_FETCH,
    AS_READ,
    AS_WRITE
};

static inline void costs_add_outcome(struct costs *costs, outcome_t outcome, enum access_role role,
                                     uint64_t count)
{
    for (unsigned level = 0; outcome >> level * OUTCOME_LEVEL_BITS; level++) {
        enum miss_class class = outcome_class(outcome, level);
        if (class == NO_MISS)
            continue;
        costs->of[event_at_level(EVENT_I1MR + role, level)] += count;
        if (role != AS_FETCH)
            costs->of[event_at_level(EVENT_D1COLD + class - MISS_COLD, level)] += count;
    }
}

static inline bool outcome_is_possible(outcome_t outcome)
{
    return max(max(outcome_class(outcome, 0), outcome_class(outcome, 1)),
               outcome_class(outcome, 2)) <= MISS_COHERENCE;
}

enum {
    FIRST_MISS_EVENT = EVENT_I1MR,
    MISS_EVENTS = OUTCOME_LEVELS * EVENTS_PER_LEVEL
};

/* A byte for each miss event, so that a miss is added in one step. */
typedef uint8_t few_misses __attribute__((vector_size(32), aligned(1)));

/* A count for each miss event, which may wrap. */
typedef uint32_t eight_counts __attribute__((vector_size(32), aligned(32)));
struct miss_counts {
    eight_counts low, middle, high;
};
_Static_assert(MISS_EVENTS <= 24, "miss_counts is too small");

enum {
    FEW_MISSES_TOTAL = 3 /* The byte that counts them all */
};

/* Where an event's byte is: so placed that a shift and a mask widen eight of them. */
static inline unsigned few_misses_lane(unsigned index)
{
    return index % 8 * 4 + index / 8;
}

static inline void miss_counts_add_few(struct miss_counts *counts, const few_misses *few)
{
    eight_counts lanes = (eight_counts)*few;
    counts->low += lanes & 0xff;
    counts->middle += lanes >> 8 & 0xff;
    counts->high += lanes >> 16 & 0xff;
}

static inline void costs_add_miss_counts(struct costs *costs, const struct miss_counts *counts)
{
    const eight_counts parts[] = {counts->low, counts->middle, counts->high};
    for (unsigned i = 0; i < MISS_EVENTS; i++)
        costs->of[FIRST_MISS_EVENT + i] += parts[i / 8][i % 8];
}
