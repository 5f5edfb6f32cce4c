#include "analyzers/conflicts/conflicts.h"

#include <math.h>

#include "objgrind/profile/cache_sets.h"
#include "objgrind/profile/sampling.h"

enum {
    CONFLICT_PERCENT = 25,
    /* In a short run, even the dynamic loader would pass the shares. */
    FEWEST_CONFLICTS = 500,
    LEAST_COST_SHARE = 200, /* Of the whole run's miss cost */
    MOST_SETS = 1 << 16,
};

void conflicts_init(struct conflicts *conflicts, const struct profile *profile)
{
    *conflicts = (struct conflicts){
        .profile = profile,
        .sets = profile_is_sampled(profile)
                    ? SAMPLED_SETS
                    : min(cache_sets(profile_data_cache(profile, 0)), MOST_SETS),
        .totals = profile_totals(profile),
    };
    use_index_init(&conflicts->uses, profile);
    grouping_by_member(&conflicts->distances, &profile->distances, use, profile->uses.count);
    grouping_by_member(&conflicts->set_misses, &profile->set_misses, use, profile->uses.count);
    grouping_by_member(&conflicts->evictions, &profile->evictions, use, profile->uses.count);
}

void conflicts_deinit(struct conflicts *conflicts)
{
    use_index_deinit(&conflicts->uses);
    grouping_deinit(&conflicts->distances);
    grouping_deinit(&conflicts->set_misses);
    grouping_deinit(&conflicts->evictions);
}

struct miss_pattern miss_pattern_new(const struct conflicts *conflicts)
{
    return (struct miss_pattern){.sets = xcalloc(conflicts->sets + 1, sizeof(double))};
}

void miss_pattern_deinit(struct miss_pattern *pattern)
{
    free(pattern->sets);
}

double use_sampled_misses(const struct conflicts *conflicts, uint32_t use)
{
    double misses = 0;
    grouping_for_each (row, &conflicts->set_misses, use)
        misses += (double)conflicts->profile->set_misses.items[*row].misses;
    return misses;
}

/* If most of its misses are conflicts, bursts that saw none of them saw another phase. */
static bool was_seen(const struct conflicts *conflicts, uint32_t use)
{
    const struct costs *costs = &conflicts->uses.costs[use];
    bool is_typical = 2 * costs->of[EVENT_D1CONF] <= costs_data_misses(costs, 0);
    grouping_for_each (row, &conflicts->evictions, use)
        is_typical |= conflicts->profile->evictions.items[*row].level == 0;
    return is_typical && conflicts->profile->uses.items[use].seen.misses[0];
}

void miss_pattern_add(struct miss_pattern *pattern, const struct conflicts *conflicts, uint32_t use)
{
    const struct profile *profile = conflicts->profile;
    bool is_sampled = profile_is_sampled(profile);
    if (use == NO_INDEX || (!is_sampled && !was_seen(conflicts, use)))
        return;
    double misses = is_sampled ? use_sampled_misses(conflicts, use)
                               : (double)costs_data_misses(&conflicts->uses.costs[use], 0);
    double scale = is_sampled ? 1 : misses / (double)profile->uses.items[use].seen.misses[0];
    pattern->misses += misses;
    pattern->short_distances += scale * (double)profile->uses.items[use].short_distances;
    use_add_line_use(&conflicts->uses, use, &pattern->line_use);
    grouping_for_each (row, &conflicts->distances, use) {
        const struct profile_bar *bar = &profile->distances.items[*row];
        unsigned bucket = bar->at ? 32 - __builtin_clz(bar->at) : 0;
        pattern->distances[min(bucket, DISTANCE_BARS - 1)] += scale * (double)bar->misses;
    }
    grouping_for_each (row, &conflicts->set_misses, use) {
        const struct profile_bar *bar = &profile->set_misses.items[*row];
        pattern->sets[min(bar->at, conflicts->sets)] += scale * (double)bar->misses;
    }
}

void evictions_add(eviction_list *list, const struct conflicts *conflicts, uint32_t use)
{
    if (use == NO_INDEX)
        return;
    const struct profile *profile = conflicts->profile;
    double seen[EVENT_LEVELS] = {0};
    grouping_for_each (row, &conflicts->evictions, use)
        seen[profile->evictions.items[*row].level] += (double)profile->evictions.items[*row].misses;
    grouping_for_each (row, &conflicts->evictions, use) {
        const struct profile_eviction *counted = &profile->evictions.items[*row];
        uint64_t all = conflicts->uses.costs[use].of[event_at_level(EVENT_D1CONF, counted->level)];
        if (counted->misses)
            vector_push(list,
                        {profile->uses.items[use].object, counted->by, counted->level,
                         llround((double)counted->misses * ((double)all / seen[counted->level]))});
    }
}

double contribution_factor(const struct miss_pattern *pattern)
{
    return pattern->misses ? 100 * pattern->short_distances / pattern->misses : NAN;
}

/* Refitted to the 16 loops that CCProf was trained on, at its periods of 171 and 1212 misses. */
double ccprof_probability(const struct profile *profile, double contribution)
{
    enum {
        BETWEEN_PERIODS = 455
    };
    if (profile_is_sampled(profile) && profile->sample_period - 1 >= BETWEEN_PERIODS)
        return 1 / (1 + exp(0.919 - 0.0539 * contribution));
    return 1 / (1 + exp(2.209 - 0.1155 * contribution));
}

static int largest_first(const void *left, const void *right)
{
    return compare_values(*(const double *)right, *(const double *)left);
}

uint32_t busy_sets(const struct conflicts *conflicts, const struct miss_pattern *pattern)
{
    AUTO_FREE double *sorted = xcalloc(conflicts->sets + 1, sizeof(*sorted));
    memcpy(sorted, pattern->sets, conflicts->sets * sizeof(*sorted));
    qsort(sorted, conflicts->sets, sizeof(*sorted), largest_first);
    uint32_t count = 0;
    double sum = 0;
    while (count < conflicts->sets && sum < 0.9 * pattern->misses)
        sum += sorted[count++];
    return count;
}

bool costs_matter(const struct conflicts *conflicts, const struct costs *costs, unsigned level)
{
    uint64_t misses = costs_data_misses(costs, level);
    return misses && 100 * misses >= MATTERS_PERCENT * costs_data_misses(&conflicts->totals, level);
}

unsigned conflict_levels(const struct conflicts *conflicts, const struct costs *costs)
{
    unsigned levels = 0;
    for (unsigned level = 0; level < EVENT_LEVELS; level++) {
        uint64_t count = costs->of[event_at_level(EVENT_D1CONF, level)];
        if (costs_matter(conflicts, costs, level) && count >= FEWEST_CONFLICTS &&
            LEAST_COST_SHARE * count * profile_miss_weight(conflicts->profile, level) >=
                profile_miss_score(conflicts->profile, &conflicts->totals) &&
            100 * count >= CONFLICT_PERCENT * costs_data_misses(costs, level))
            levels |= 1U << level;
    }
    return levels;
}
