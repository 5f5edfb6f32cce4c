#include "objgrind/profile/rollup.h"

struct costs profile_totals(const struct profile *profile)
{
    struct costs totals = {0};
    vector_for_each (row, &profile->costs)
        profile_add_counts(profile, row->counts, &totals);
    return totals;
}

typedef uint32_t cost_key(const struct profile *profile, const struct profile_cost *row);

static struct costs *sum_by(const struct profile *profile, cost_key *key_of, size_t keys)
{
    struct costs *sums = xcalloc(keys + 1, sizeof(*sums));
    use_huge_pages_if_large(sums, (keys + 1) * sizeof(*sums));
    vector_for_each (row, &profile->costs) {
        if (vector_last(&profile->costs) - row >= ROWS_AHEAD) {
            const struct profile_cost *later = row + ROWS_AHEAD;
            const struct costs *sum = &sums[min((size_t)key_of(profile, later), keys)];
            event_set_for_each (event, *profile_packed_counts(profile, later->counts))
                __builtin_prefetch(&sum->of[event]);
        }
        size_t key = key_of(profile, row);
        profile_add_counts(profile, row->counts, &sums[min(key, keys)]);
    }
    return sums;
}

static uint32_t object_key(const struct profile *profile, const struct profile_cost *row)
{
    (void)profile;
    return row->object;
}

static uint32_t function_key(const struct profile *profile, const struct profile_cost *row)
{
    return profile->instructions.items[row->instruction].function;
}

static uint32_t region_key(const struct profile *profile, const struct profile_cost *row)
{
    return profile_region_of(profile, row->instruction);
}

struct costs *profile_costs_by_object(const struct profile *profile)
{
    return sum_by(profile, object_key, profile->objects.count);
}

struct costs *profile_costs_by_function(const struct profile *profile)
{
    return sum_by(profile, function_key, profile->functions.count);
}

struct costs *profile_costs_by_region(const struct profile *profile)
{
    return sum_by(profile, region_key, profile_region_count(profile));
}

void region_breakdown_init_groups(struct region_breakdown *breakdown, const struct profile *profile,
                                  const uint32_t *group_of_row, size_t groups)
{
    *breakdown = (struct region_breakdown){.profile = profile};
    grouping_init(&breakdown->rows, group_of_row, sizeof(*group_of_row), profile->costs.count,
                  groups);
}

void region_breakdown_init(struct region_breakdown *breakdown, const struct profile *profile)
{
    AUTO_FREE uint32_t *regions = xcalloc(profile->costs.count + 1, sizeof(*regions));
    for (size_t row = 0; row < profile->costs.count; row++)
        regions[row] = region_key(profile, &profile->costs.items[row]);
    region_breakdown_init_groups(breakdown, profile, regions, profile_region_count(profile));
}

struct region_breakdown region_breakdown_share(const struct region_breakdown *original)
{
    return (struct region_breakdown){
        .profile = original->profile, .rows = original->rows, .borrows_rows = true};
}

static void clear_selection(struct region_breakdown *breakdown, size_t most_objects)
{
    size_t slots = 2UL << (64 - __builtin_clzll(most_objects | 1));
    breakdown->objects.count = breakdown->slots.count = 0;
    vector_resize(&breakdown->slots, slots);
}

/* A slot holds a place in `objects`, from 1. */
static struct costs *selected_costs(struct region_breakdown *breakdown, uint32_t object)
{
    for (size_t position = hash_mix(0, object);; position++) {
        uint32_t *slot = &breakdown->slots.items[position & (breakdown->slots.count - 1)];
        if (!*slot) {
            vector_reserve(&breakdown->objects, breakdown->objects.count + 1);
            *slot = ++breakdown->objects.count;
            vector_last(&breakdown->objects)->object = object;
            costs_clear(&vector_last(&breakdown->objects)->costs);
        }
        if (breakdown->objects.items[*slot - 1].object == object)
            return &breakdown->objects.items[*slot - 1].costs;
    }
}

void region_breakdown_select(struct region_breakdown *breakdown, uint32_t region)
{
    const struct profile *profile = breakdown->profile;
    size_t rows = breakdown->rows.starts[region + 1] - breakdown->rows.starts[region];
    clear_selection(breakdown, min(rows, profile->objects.count));
    grouping_for_each (member, &breakdown->rows, region) {
        const struct profile_cost *row = &profile->costs.items[*member];
        if (row->object != NO_INDEX)
            profile_add_counts(profile, row->counts, selected_costs(breakdown, row->object));
    }
}

void region_breakdown_deinit(struct region_breakdown *breakdown)
{
    vector_free(&breakdown->objects);
    vector_free(&breakdown->slots);
    if (!breakdown->borrows_rows)
        grouping_deinit(&breakdown->rows);
}
