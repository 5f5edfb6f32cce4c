#include "analyzers/summary/summary.h"

#include "objgrind/base/parallel.h"

static int worst_first(const void *left, const void *right)
{
    const struct ranked *a = left, *b = right;
    return compare_values(b->score, a->score) ?: compare_values(b->accesses, a->accesses)
               ?: compare_values(a->index, b->index);
}

void ranking_sort(ranking *items)
{
    vector_for_each (item, items)
        item->accesses = costs_accesses(item->costs);
    vector_sort(items, worst_first);
}

static void rank(const struct summary *summary, ranking *items, uint32_t index,
                 const struct costs *costs)
{
    vector_push(
        items, (struct ranked){index, profile_rank_score(summary->profile, costs), .costs = costs});
}

struct object_scores {
    uint64_t worst, latest;
    uint32_t latest_region;
};

static void find_worst_regions(struct summary *summary)
{
    const struct profile *profile = summary->profile;
    struct costs weights = profile_rank_weights(profile);
    AUTO_FREE struct object_scores *scores = xcalloc(profile->objects.count, sizeof(*scores));
    summary->worst_regions = xcalloc(profile->objects.count, sizeof(*summary->worst_regions));
    memset(summary->worst_regions, 0xff, profile->objects.count * sizeof(*summary->worst_regions));
    for (size_t i = 0, missing = ranking_count_missing(&summary->regions); i < missing; i++) {
        uint32_t region = summary->regions.items[i].index;
        grouping_for_each (member, &summary->breakdown.rows, region) {
            const struct profile_cost *row = &profile->costs.items[*member];
            if (row->object == NO_INDEX)
                continue;
            struct object_scores *own = &scores[row->object];
            own->latest = (own->latest_region == region ? own->latest : 0) +
                          packed_costs_weigh(profile_packed_counts(profile, row->counts), &weights);
            own->latest_region = region;
            if (own->latest > own->worst) {
                own->worst = own->latest;
                summary->worst_regions[row->object] = region;
            }
        }
    }
}

static void rank_objects(struct summary *summary)
{
    const struct profile *profile = summary->profile;
    summary->object_costs = profile_costs_by_object(profile);
    for (uint32_t object = 0; object < profile->objects.count; object++) {
        if (!profile->objects.items[object].is_hidden)
            rank(summary, &summary->objects, object, &summary->object_costs[object]);
    }
    ranking_sort(&summary->objects);
}

static void rank_regions(struct summary *summary)
{
    const struct profile *profile = summary->profile;
    summary->region_costs = profile_costs_by_region(profile);
    for (uint32_t region = 0; region < profile_region_count(profile); region++) {
        costs_add(&summary->totals, &summary->region_costs[region]);
        if (costs_nonzero(&summary->region_costs[region]))
            rank(summary, &summary->regions, region, &summary->region_costs[region]);
    }
    summary->total_score = profile_rank_score(profile, &summary->totals);
    ranking_sort(&summary->regions);
    region_breakdown_init(&summary->breakdown, profile);
    if (summary->is_for_people)
        find_worst_regions(summary);
}

static void rank_either(void *summary, size_t is_objects)
{
    (is_objects ? rank_objects : rank_regions)(summary);
}

void summary_init(struct summary *summary, const struct profile *profile, bool is_for_people)
{
    *summary = (struct summary){.profile = profile, .is_for_people = is_for_people};
    parallel_for(2, rank_either, summary);
}

void summary_deinit(struct summary *summary)
{
    vector_free(&summary->objects);
    vector_free(&summary->regions);
    free(summary->worst_regions);
    free(summary->object_costs);
    free(summary->region_costs);
    region_breakdown_deinit(&summary->breakdown);
}

struct region_view summary_view(const struct summary *summary)
{
    return (struct region_view){.summary = summary,
                                .breakdown = region_breakdown_share(&summary->breakdown)};
}

void region_view_deinit(struct region_view *view)
{
    region_breakdown_deinit(&view->breakdown);
    vector_free(&view->objects);
}

const ranking *region_view_objects(struct region_view *view, uint32_t region)
{
    region_breakdown_select(&view->breakdown, region);
    view->objects.count = 0;
    vector_for_each (used, &view->breakdown.objects) {
        __builtin_prefetch(&view->summary->profile->objects.items[used->object]);
        rank(view->summary, &view->objects, used->object, &used->costs);
    }
    ranking_sort(&view->objects);
    return &view->objects;
}

size_t ranking_count_missing(const ranking *items)
{
    size_t count = 0;
    while (count < items->count && items->items[count].score)
        count++;
    return count;
}
