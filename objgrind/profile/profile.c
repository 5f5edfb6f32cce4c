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

uint32_t profile_store_counts(struct profile *profile, const struct costs *costs)
{
    size_t start = max(profile->packed_counts.count, 1);
    vector_reserve(&profile->packed_counts, start + PACKED_COSTS_MAX_WORDS);
    unsigned words = costs_pack(costs, &profile->packed_counts.items[start]);
    if (words == 1)
        return 0;
    profile->packed_counts.count = start + words;
    return start;
}

uint32_t profile_grow_counts(struct profile *profile, uint32_t counts, const struct costs *more)
{
    if (!counts || costs_nonzero(more) & ~profile->packed_counts.items[counts]) {
        struct costs sum = *more;
        profile_add_counts(profile, counts, &sum);
        return profile_store_counts(profile, &sum);
    }
    uint64_t *packed = &profile->packed_counts.items[counts];
    event_set_for_each (event, *packed)
        *++packed += more->of[event];
    return counts;
}
