/*
 * Packed counts are an event_set and then the count of each of its members. A row's `counts` is
 * where they start; 0 is kept for a row that has none.
 */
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
    event_set present = costs_nonzero(costs);
    if (!present)
        return 0;
    size_t start = max(profile->packed_counts.count, 1), end = start;
    vector_reserve(&profile->packed_counts, start + 1 + EVENT_COUNT);
    profile->packed_counts.items[end++] = present;
    event_set_for_each (event, present)
        profile->packed_counts.items[end++] = costs->of[event];
    profile->packed_counts.count = end;
    return start;
}

void profile_add_counts(const struct profile *profile, uint32_t counts, struct costs *sum)
{
    if (!counts)
        return;
    const uint64_t *packed = &profile->packed_counts.items[counts];
    event_set_for_each (event, *packed)
        sum->of[event] += *++packed;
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
