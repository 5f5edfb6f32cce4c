#include "objgrind/profile/scores.h"

#include "objgrind/profile/sampling.h"

const struct profile_cache *profile_cache_named(const struct profile *profile, const char *name)
{
    vector_for_each (cache, &profile->caches) {
        if (strcmp(cache->name, name) == 0)
            return cache;
    }
    return NULL;
}

static const char *cache_lacking_in(const struct profile *profile, const struct profile *other)
{
    vector_for_each (cache, &profile->caches) {
        const struct profile_cache *twin = profile_cache_named(other, cache->name);
        if (!twin || twin->bytes != cache->bytes || twin->ways != cache->ways ||
            twin->line != cache->line || strcmp(twin->traits ?: "", cache->traits ?: "") != 0)
            return cache->name;
    }
    return NULL;
}

const char *cache_that_differs(const struct profile *first, const struct profile *second)
{
    return cache_lacking_in(first, second) ?: cache_lacking_in(second, first);
}

uint64_t profile_miss_score(const struct profile *profile, const struct costs *costs)
{
    if (profile_is_sampled(profile))
        return costs->of[sampled_cost_event(profile)];
    uint64_t score = 0;
    for (unsigned level = 0; level < EVENT_LEVELS; level++)
        score += profile_miss_weight(profile, level) * costs_data_misses(costs, level);
    return score;
}

struct costs profile_rank_weights(const struct profile *profile)
{
    struct costs weights;
    for (unsigned event = 0; event < EVENT_COUNT; event++) {
        struct costs one = {0};
        one.of[event] = 1;
        weights.of[event] = profile_rank_score(profile, &one);
    }
    return weights;
}

const char *miss_class_name(unsigned class)
{
    static const char *const names[CLASS_COUNT] = {"cold", "capacity", "conflict", "coherence"};
    return names[class];
}

struct miss_cause main_miss_cause(const struct profile *profile, const struct costs *costs)
{
    struct miss_cause cause = {0};
    uint64_t most = 0;
    for (unsigned level = 0; level < EVENT_LEVELS; level++) {
        /* A prefetched miss counts a tenth, so that the cause is that of the stalls. */
        uint64_t misses = costs_data_misses(costs, level);
        uint64_t hidden = min(costs->of[EVENT_D1PREF + level], misses);
        uint64_t score = profile_miss_weight(profile, level) * (10 * misses - 9 * hidden);
        cause.level = score > most ? level : cause.level;
        most = max(most, score);
    }
    most = 0;
    for (unsigned i = 0; i < CLASS_COUNT; i++) {
        uint64_t misses = costs->of[event_at_level(FIRST_CLASS + i, cause.level)];
        cause.class = misses > most ? miss_class_name(i) : cause.class;
        most = max(most, misses);
    }
    return cause;
}
