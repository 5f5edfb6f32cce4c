#include "objgrind/profile/lines.h"

static uint32_t intern_line(struct line_sums *sums, struct index_map *files,
                            struct index_map *lines, const struct profile_instruction *instruction)
{
    struct source_position source = instruction->source;
    uint64_t key = key_pair(NO_INDEX, instruction->function);
    if (source.file && source.line)
        key = key_pair(index_map_intern(files, (uint64_t)source.file, files->count), source.line);
    else
        source = (struct source_position){0};
    uint32_t line = index_map_intern(lines, key, sums->lines.count);
    if (line == sums->lines.count)
        vector_push(&sums->lines, (struct profile_line){source, instruction->function, 0});
    return line;
}

void line_sums_init(struct line_sums *sums, const struct profile *profile)
{
    *sums = (struct line_sums){0};
    CLEANUP(index_map_deinit) struct index_map files = {0};
    CLEANUP(index_map_deinit) struct index_map lines = {0};
    AUTO_FREE uint32_t *line_of_row = xcalloc(profile->costs.count + 1, sizeof(*line_of_row));
    struct costs weights = profile_rank_weights(profile);
    for (size_t row = 0; row < profile->costs.count; row++) {
        const struct profile_cost *cost = &profile->costs.items[row];
        line_of_row[row] = row && cost->instruction == cost[-1].instruction
                               ? line_of_row[row - 1]
                               : intern_line(sums, &files, &lines,
                                             &profile->instructions.items[cost->instruction]);
        uint64_t score = packed_costs_weigh(profile_packed_counts(profile, cost->counts), &weights);
        sums->lines.items[line_of_row[row]].score += score;
        sums->total_score += score;
    }
    region_breakdown_init_groups(&sums->breakdown, profile, line_of_row, sums->lines.count);
}

void line_sums_deinit(struct line_sums *sums)
{
    vector_free(&sums->lines);
    region_breakdown_deinit(&sums->breakdown);
}

static int worst_first(const void *left, const void *right, void *profile)
{
    const struct object_costs *a = left, *b = right;
    uint64_t a_score = profile_rank_score(profile, &a->costs);
    uint64_t b_score = profile_rank_score(profile, &b->costs);
    return compare_values(b_score, a_score) ?: compare_values(a->object, b->object);
}

struct costs line_sums_select(struct line_sums *sums, uint32_t line)
{
    struct region_breakdown *breakdown = &sums->breakdown;
    const struct profile *profile = breakdown->profile;
    region_breakdown_select(breakdown, line);
    if (breakdown->objects.count > 1)
        qsort_r(breakdown->objects.items, breakdown->objects.count, sizeof(struct object_costs),
                worst_first, (void *)profile);
    struct costs costs = {0};
    grouping_for_each (row, &breakdown->rows, line)
        profile_add_counts(profile, profile->costs.items[*row].counts, &costs);
    return costs;
}
