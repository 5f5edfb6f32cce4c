/* The miss events that an outcome stands for. */
#pragma once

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

/* A byte for each event, so that a miss is added in one step. */
typedef uint8_t small_costs __attribute__((vector_size(EVENT_COUNT <= 32 ? 32 : 64), aligned(1)));

/* Unless `keep` is set, the costs start from zero. */
static inline void costs_add_small(struct costs *costs, bool keep, const small_costs *more)
{
    typedef uint64_t four __attribute__((vector_size(32), aligned(8), may_alias));
    typedef uint32_t quad __attribute__((aligned(1), may_alias));
    uint64_t kept = -(uint64_t)keep;
    unsigned event = 0;
#pragma GCC unroll 16
    for (; event + 4 <= EVENT_COUNT; event += 4) {
        four *sum = (four *)&costs->of[event], bytes = (four){0} + ((const quad *)more)[event / 4];
        *sum = (*sum & kept) + (bytes >> (four){0, 8, 16, 24} & 0xff);
    }
    for (; event < EVENT_COUNT; event++)
        costs->of[event] = (costs->of[event] & kept) + (*more)[event];
}
