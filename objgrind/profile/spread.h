/* How each object's size and misses vary over the ranks of a merged profile. */
#pragma once

#include "objgrind/profile/profile.h"

#define SIZE_MEASURE "bytes"

/* "D1m": read and write misses together, since the least sum is not the sum of the least. */
const char *misses_measure(unsigned level);

/* The events that such a name or an event's own stands for; none if it is neither. */
event_set events_of_measure(const char *name);

/* Makes a run's own profile a merged one of a single rank. */
void profile_become_rank(struct profile *profile);

/* Over all the ranks, of which those that lack the object count as zero. */
static inline uint64_t spread_least(const struct profile *profile,
                                    const struct profile_spread *spread)
{
    return spread->ranks < profile->ranks ? 0 : spread->least;
}

static inline double spread_mean(const struct profile *profile, const struct profile_spread *spread)
{
    return (double)spread->total / profile->ranks;
}
