#include "analyzers/summary/summary.h"

static int worst_first(const void *left, const void *right)
{
    const struct ranked *a = left, *b = right;
    if (a->score != b->score)
        return compare_values(b->score, a->score);
    return compare_values(costs_accesses(b->costs), costs_accesses(a->costs))
               ?: compare_values(a->index, b->index);
}

void ranking_sort(ranking *items)
{
    vector_sort(items, worst_first);
}

static void rank(const struct summary *summary, ranking *items, uint32_t index,
                 const struct costs *costs)
{
    vector_push(items, (struct ranked){index, profile_rank_score(summary->profile, costs), costs});
}

static void find_worst_regions(struct summary *summary)
{
    size_t objects = summary->profile->objects.count;
    AUTO_FREE uint64_t *worst_scores = xcalloc(objects + 1, sizeof(*worst_scores));
    summary->worst_regions = xcalloc(objects + 1, sizeof(*summary->worst_regions));
    memset(summary->worst_regions, 0xff, objects * sizeof(*summary->worst_regions));
    for (size_t i = 0, missing = ranking_count_missing(&summary->regions); i < missing; i++) {
        uint32_t region = summary->regions.items[i].index;
        region_breakdown_select(&summary->breakdown, region);
        vector_for_each (used, &summary->breakdown.objects) {
            uint64_t score = profile_rank_score(summary->profile, &used->costs);
            if (score > worst_scores[used->object]) {
                worst_scores[used->object] = score;
                summary->worst_regions[used->object] = region;
            }
        }
    }
}

void summary_init(struct summary *summary, const struct profile *profile)
{
    *summary = (struct summary){
        .profile = profile,
        .object_costs = profile_costs_by_object(profile),
        .region_costs = profile_costs_by_region(profile),
    };
    region_breakdown_init(&summary->breakdown, profile);
    for (uint32_t object = 0; object < profile->objects.count; object++) {
        if (!profile->objects.items[object].is_hidden)
            rank(summary, &summary->objects, object, &summary->object_costs[object]);
    }
    for (uint32_t region = 0; region < profile_region_count(profile); region++) {
        costs_add(&summary->totals, &summary->region_costs[region]);
        if (costs_nonzero(&summary->region_costs[region]))
            rank(summary, &summary->regions, region, &summary->region_costs[region]);
    }
    summary->total_score = profile_rank_score(profile, &summary->totals);
    ranking_sort(&summary->objects);
    ranking_sort(&summary->regions);
    find_worst_regions(summary);
}

void summary_deinit(struct summary *summary)
{
    vector_free(&summary->objects);
    vector_free(&summary->regions);
    vector_free(&summary->region_objects);
    free(summary->worst_regions);
    free(summary->object_costs);
    free(summary->region_costs);
    region_breakdown_deinit(&summary->breakdown);
}

const ranking *summary_objects_of(struct summary *summary, uint32_t region)
{
    region_breakdown_select(&summary->breakdown, region);
    summary->region_objects.count = 0;
    vector_for_each (used, &summary->breakdown.objects)
        rank(summary, &summary->region_objects, used->object, &used->costs);
    ranking_sort(&summary->region_objects);
    return &summary->region_objects;
}

size_t ranking_count_missing(const ranking *items)
{
    size_t count = 0;
    while (count < items->count && items->items[count].score)
        count++;
    return count;
}
