#include "objgrind/profile/uses.h"

#include "objgrind/profile/sampling.h"

void use_index_init(struct use_index *index, const struct profile *profile)
{
    *index = (struct use_index){.profile = profile,
                                .costs = xcalloc(profile->uses.count + 1, sizeof(struct costs))};
    if (!profile->uses.count)
        return;
    use_huge_pages_if_large(index->costs, profile->uses.count * sizeof(struct costs));
    index_map_reserve(&index->by_region_and_object, profile->uses.count);
    vector_for_each (use, &profile->uses) {
        index_map_put(&index->by_region_and_object, key_pair(use_region(profile, use), use->object),
                      use - profile->uses.items);
    }
    vector_for_each (row, &profile->costs) {
        if (row->object == NO_INDEX)
            continue;
        uint32_t use =
            use_index_find(index, profile_region_of(profile, row->instruction), row->object);
        if (use != NO_INDEX)
            profile_add_counts(profile, row->counts, &index->costs[use]);
    }
}

void use_index_deinit(struct use_index *index)
{
    index_map_deinit(&index->by_region_and_object);
    free(index->costs);
}

static uint64_t share_of(uint64_t total, uint64_t part, uint64_t whole)
{
    return whole ? (unsigned __int128)total * part / whole : 0;
}

struct seen_counts use_scale(const struct use_index *index, uint32_t use,
                             const struct seen_counts *part)
{
    if (profile_is_sampled(index->profile))
        return *part;
    const struct seen_counts *seen = &index->profile->uses.items[use].seen;
    const struct costs *exact = &index->costs[use];
    struct seen_counts scaled = {
        .accesses = share_of(costs_accesses(exact), part->accesses, seen->accesses)};
    /* Where bursts saw no miss at a level, its misses divide as those above it do. */
    uint64_t share = part->accesses, whole = seen->accesses;
    for (unsigned level = 0; level < EVENT_LEVELS; level++) {
        if (seen->misses[level]) {
            share = part->misses[level];
            whole = seen->misses[level];
        }
        scaled.misses[level] = share_of(costs_data_misses(exact, level), share, whole);
    }
    return scaled;
}

void use_add_line_use(const struct use_index *index, uint32_t use, struct line_use *sum)
{
    const struct profile *profile = index->profile;
    const struct profile_use *row = &profile->uses.items[use];
    const struct profile_cache *cache = profile_data_cache(profile, 0);
    if (!cache || !row->fetched_lines)
        return;
    double scale = profile->has_full_detail ? 1
                                            : (double)costs_data_misses(&index->costs[use], 0) /
                                                  (double)row->fetched_lines;
    sum->used += scale * (double)row->used_bytes;
    sum->fetched += scale * (double)row->fetched_lines * cache->line;
}

void seen_counts_add(struct seen_counts *sum, const struct seen_counts *more)
{
    sum->accesses += more->accesses;
    for (unsigned level = 0; level < EVENT_LEVELS; level++)
        sum->misses[level] += more->misses[level];
}
