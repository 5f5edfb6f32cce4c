/* A profile's caches, what their misses are worth, and so how objects and loops rank. */
#pragma once

#include "objgrind/profile/profile.h"

/* NULL if there is none. */
const struct profile_cache *profile_cache_named(const struct profile *profile, const char *name);

/* The name of a cache that the two do not have alike, or NULL. */
const char *cache_that_differs(const struct profile *first, const struct profile *second);

/* The cache that holds data at `level`, or NULL. */
static inline const struct profile_cache *profile_data_cache(const struct profile *profile,
                                                             unsigned level)
{
    return profile_cache_named(profile, level ? level_name(level) : "D1");
}

static inline bool profile_has_level(const struct profile *profile, unsigned level)
{
    return event_set_has(profile->events, event_at_level(EVENT_D1MR, level));
}

/* Roughly the cycles that the next level takes beyond this one. */
static inline unsigned usual_miss_weight(unsigned level)
{
    static const unsigned weights[EVENT_LEVELS] = {10, 30, 200};
    return weights[level];
}

/* What one miss adds to the score that ranks objects and loops. 0 at a level that it lacks. */
static inline unsigned profile_miss_weight(const struct profile *profile, unsigned level)
{
    return profile_has_level(profile, level) ? usual_miss_weight(level) : 0;
}

/* The weighted sum of data misses over all levels; in a sampled profile, latency or samples. */
uint64_t profile_miss_score(const struct profile *profile, const struct costs *costs);

/* What a report and advice rank by: stall cycles where the profile has them, or else that score. */
static inline uint64_t profile_rank_score(const struct profile *profile, const struct costs *costs)
{
    return event_set_has(profile->events, EVENT_STALL) ? costs->of[EVENT_STALL]
                                                       : profile_miss_score(profile, costs);
}

/* What one of each event adds to that. With them, a row's score is found without unpacking it. */
struct costs profile_rank_weights(const struct profile *profile);

static inline uint64_t packed_costs_weigh(const uint64_t *packed, const struct costs *weights)
{
    uint64_t score = 0;
    event_set_for_each (event, *packed)
        score += weights->of[event] * *++packed;
    return score;
}

struct miss_cause {
    unsigned level;    /* The one that adds most to the score */
    const char *class; /* The commonest there, such as "conflict"; NULL if not measured */
};

struct miss_cause main_miss_cause(const struct profile *profile, const struct costs *costs);

/* The classes of miss follow this event, at each level. */
enum {
    FIRST_CLASS = EVENT_D1COLD,
    CLASS_COUNT = EVENT_D1COH - EVENT_D1COLD + 1
};

/* "cold". */
const char *miss_class_name(unsigned class);
