#include "objgrind/profile/thread_sums.h"

#include "objgrind/profile/sampling.h"

enum {
    /* Starting and joining a thread passes some tens of lines to and fro. */
    LEAST_MISSES_OF_A_PAIR = 64,
    LEAST_SAMPLES_OF_A_PAIR = 4,
    MOST_ACCESSES_PER_MISS = 100000,
    MINOR_KIND_RATIO = 50,
};

uint64_t sharing_weight(const struct profile *profile, const struct costs *costs)
{
    return profile_is_sampled(profile) ? costs->of[EVENT_SAMPLES] : costs_data_misses(costs, 0);
}

/* Its barriers and work queues are shared by design, and are not the user's to change. */
static bool is_in_runtime(const struct profile *profile, uint32_t instruction)
{
    uint32_t module =
        profile->functions.items[profile->instructions.items[instruction].function].module;
    const char *path = module == NO_INDEX ? NULL : profile->modules.items[module].path;
    return path &&
           (strstr(path, "/libgomp") || strstr(path, "/libomp") || strstr(path, "/libiomp"));
}

static bool recurs(const struct profile *profile, const struct shared_object *shared)
{
    uint64_t least = profile_is_sampled(profile) ? LEAST_SAMPLES_OF_A_PAIR : LEAST_MISSES_OF_A_PAIR;
    CLEANUP(index_map_deinit) struct index_map weights = {0};
    vector_for_each (index, &shared->rows) {
        const struct profile_sharing *row = &profile->sharings.items[*index];
        if (is_in_runtime(profile, row->victim.instruction))
            continue;
        struct costs costs = {0};
        profile_add_counts(profile, row->counts, &costs);
        uint64_t pair = key_pair(row->victim.thread, row->writer.thread);
        uint64_t weight = index_map_intern(&weights, pair, 0) + sharing_weight(profile, &costs);
        if (weight >= least)
            return true;
        index_map_put(&weights, pair, weight);
    }
    return false;
}

static int heaviest_first(const void *left, const void *right)
{
    const struct shared_object *a = left, *b = right;
    return compare_values(b->weight, a->weight)
               ?: compare_values(key_pair(a->object, a->kind), key_pair(b->object, b->kind));
}

shared_objects shared_objects_of(const struct profile *profile)
{
    shared_objects list = {0};
    CLEANUP(index_map_deinit) struct index_map places = {0};
    vector_for_each (row, &profile->sharings) {
        uint32_t place =
            index_map_intern(&places, key_pair(row->victim.object, row->kind), list.count);
        if (place == list.count)
            vector_push(&list, {.object = row->victim.object, .kind = row->kind});
        struct shared_object *shared = &list.items[place];
        profile_add_counts(profile, row->counts, &shared->costs);
        uint64_t weight = sharing_weight(profile, &shared->costs);
        shared->weight_by_scope[row->scope] += weight - shared->weight;
        shared->weight = weight;
        vector_push(&shared->rows, row - profile->sharings.items);
    }
    struct costs totals = profile_totals(profile);
    vector_for_each (shared, &list) {
        uint32_t other = index_map_get(&places, key_pair(shared->object, !shared->kind));
        shared->matters =
            shared->weight >= costs_accesses(&totals) / MOST_ACCESSES_PER_MISS &&
            (other == NO_INDEX || shared->weight >= list.items[other].weight / MINOR_KIND_RATIO) &&
            recurs(profile, shared);
    }
    vector_sort(&list, heaviest_first);
    return list;
}

void shared_objects_deinit(shared_objects *objects)
{
    vector_for_each (shared, objects)
        vector_free(&shared->rows);
    vector_free(objects);
}

enum sharing_scope shared_object_scope(const struct shared_object *shared)
{
    enum sharing_scope most = 0;
    for (enum sharing_scope scope = 0; scope < SHARING_SCOPE_COUNT; scope++)
        most = shared->weight_by_scope[scope] > shared->weight_by_scope[most] ? scope : most;
    return most;
}

static int lowest_first(const void *left, const void *right)
{
    const struct profile_thread_range *a = left, *b = right;
    return compare_values(a->low, b->low) ?: compare_values(a->thread, b->thread);
}

static void describe_group(struct range_group *group)
{
    vector_sort(&group->ranges, lowest_first);
    uint64_t sum = 0, covered = 0;
    group->origin = group->low = group->high = group->ranges.items[0].low;
    vector_for_each (range, &group->ranges) {
        uint64_t high = max(range->low, range->high);
        sum += high - range->low;
        covered += max(high, group->high) - max(range->low, group->high);
        group->high = max(group->high, high);
        group->origin = min(group->origin, range->block ?: range->low);
    }
    group->pattern = sum - covered <= covered / 2 ? RANGES_DISJOINT : RANGES_OVERLAPPING;
}

static int costliest_first(const void *left, const void *right)
{
    const struct range_group *a = left, *b = right;
    return compare_values(b->score, a->score)
               ?: compare_values(key_pair(a->region, a->object), key_pair(b->region, b->object));
}

range_groups range_groups_of(const struct profile *profile)
{
    range_groups groups = {0};
    CLEANUP(index_map_deinit) struct index_map places = {0};
    vector_for_each (range, &profile->thread_ranges) {
        uint32_t region =
            range->loop != NO_INDEX ? range->loop : profile->loops.count + range->function;
        uint32_t place = index_map_intern(&places, key_pair(region, range->object), groups.count);
        if (place == groups.count)
            vector_push(&groups, {.region = region, .object = range->object});
        vector_push(&groups.items[place].ranges, *range);
    }
    vector_for_each (cost, &profile->costs) {
        uint32_t place = index_map_get(
            &places, key_pair(profile_region_of(profile, cost->instruction), cost->object));
        if (place == NO_INDEX)
            continue;
        struct costs costs = {0};
        profile_add_counts(profile, cost->counts, &costs);
        groups.items[place].score += profile_miss_score(profile, &costs);
    }
    size_t kept = 0;
    vector_for_each (group, &groups) {
        describe_group(group);
        if (group->ranges.count > 1)
            groups.items[kept++] = *group;
        else
            vector_free(&group->ranges);
    }
    groups.count = kept;
    vector_sort(&groups, costliest_first);
    return groups;
}

void range_groups_deinit(range_groups *groups)
{
    vector_for_each (group, groups)
        vector_free(&group->ranges);
    vector_free(groups);
}
