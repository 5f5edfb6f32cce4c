#include "analyzers/padding/suspects.h"

#include "objgrind/profile/cache_sets.h"

enum {
    /* Of a loop's conflicts: an object with less than this part is a bystander. */
    LEAST_SHARE = 200,
    /* Of the run's cost. Many loops that each have a little may add up. */
    LEAST_LOOP_SHARE = 1000,
};

static bool is_crowded(const struct profile *profile, const struct survey_walk *walk)
{
    for (unsigned level = 0; level < EVENT_LEVELS; level++) {
        const struct profile_cache *cache = profile_data_cache(profile, level);
        if (cache && (uint64_t)labs(walk->stride) >= 2ULL * cache->line &&
            2ULL * sets_walked(cache, labs(walk->stride)) * cache->ways * cache->line <=
                cache->bytes)
            return true;
    }
    return false;
}

static const struct survey_walk *crowded_walk(const struct survey *survey,
                                              const struct suspect *suspect)
{
    const struct survey_walk *worst = NULL;
    uint64_t misses = 0, crowded_misses = 0;
    vector_for_each (walk, &survey->walks) {
        if (walk->object != suspect->object ||
            profile_region_of(&survey->profile, walk->instruction) != suspect->region)
            continue;
        misses += walk->misses;
        if (!walk->misses || !is_crowded(&survey->profile, walk))
            continue;
        crowded_misses += walk->misses;
        worst = worst && worst->misses >= walk->misses ? worst : walk;
    }
    return 4 * crowded_misses > misses ? worst : NULL;
}

static void add_region(const struct survey *survey, struct region_breakdown *breakdown,
                       uint32_t region, uint64_t region_score, suspect_list *suspects)
{
    size_t first = suspects->count;
    uint64_t crowded_score = 0;
    region_breakdown_select(breakdown, region);
    vector_for_each (row, &breakdown->objects) {
        const struct survey_object *object = &survey->objects[row->object];
        struct suspect suspect = {region, row->object,
                                  .score = conflict_score(&survey->profile, &row->costs)};
        if (suspect.score <= region_score / LEAST_SHARE || !object->block_count ||
            object->has_more_blocks)
            continue;
        suspect.crowded = crowded_walk(survey, &suspect);
        crowded_score += suspect.crowded ? suspect.score : 0;
        vector_push(suspects, suspect);
    }
    for (size_t i = first; i < suspects->count; i++)
        suspects->items[i].region_is_crowded = 4 * crowded_score > region_score;
}

suspect_list find_suspects(const struct survey *survey)
{
    const struct profile *profile = &survey->profile;
    suspect_list suspects = {0};
    AUTO_FREE struct costs *region_costs = profile_costs_by_region(profile);
    CLEANUP(region_breakdown_deinit) struct region_breakdown breakdown;
    region_breakdown_init(&breakdown, profile);
    for (uint32_t region = 0; region < profile_region_count(profile); region++) {
        uint64_t score = conflict_score(profile, &region_costs[region]);
        if (score > profile_miss_score(profile, &survey->totals) / LEAST_LOOP_SHARE)
            add_region(survey, &breakdown, region, score, &suspects);
    }
    return suspects;
}
