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
