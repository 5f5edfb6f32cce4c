/* A row's `counts` is where its packed costs start; 0 is kept for a row that has none. */
#include "objgrind/profile/profile.h"

#include "objgrind/profile/schema.h"

void profile_deinit(struct profile *profile)
{
    for (unsigned table = 0; table < TABLE_COUNT; table++)
        schema_free_rows(profile, &schema_tables[table]);
    string_table_deinit(&profile->strings);
    vector_free(&profile->packed_counts);
    *profile = (struct profile){0};
}

uint32_t profile_store_some_counts(struct profile *profile, const struct costs *costs,
                                   event_set nonzero)
{
    if (!nonzero)
        return 0;
    size_t start = max(profile->packed_counts.count, 1);
    vector_reserve(&profile->packed_counts, start + PACKED_COSTS_MAX_WORDS);
    profile->packed_counts.count =
        start + costs_pack_some(costs, nonzero, &profile->packed_counts.items[start]);
    return start;
}

uint32_t profile_store_counts(struct profile *profile, const struct costs *costs)
{
    return profile_store_some_counts(profile, costs, costs_nonzero(costs));
}

uint32_t profile_grow_packed_counts(struct profile *profile, uint32_t counts, const uint64_t *more)
{
    event_set own = *profile_packed_counts(profile, counts), added = *more;
    if (added & ~own) {
        struct costs sum;
        event_set_for_each (event, own | added)
            sum.of[event] = 0;
        profile_add_counts(profile, counts, &sum);
        costs_add_packed(&sum, more);
        return profile_store_some_counts(profile, &sum, own | added);
    }
    size_t word = counts;
    event_set_for_each (event, own)
        profile->packed_counts.items[++word] += packed_costs_take(&more, &added, event);
    return counts;
}

uint32_t profile_grow_counts(struct profile *profile, uint32_t counts, const struct costs *more)
{
    uint64_t packed[PACKED_COSTS_MAX_WORDS];
    costs_pack(more, packed);
    return profile_grow_packed_counts(profile, counts, packed);
}
