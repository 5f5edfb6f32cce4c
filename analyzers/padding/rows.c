#include <inttypes.h>

#include "analyzers/padding/padding.h"
#include "analyzers/padding/suspects.h"
#include "objgrind/profile/cache_sets.h"

enum {
    MOST_CANDIDATES = 4,
    LEAST_SHARE = 50, /* Of the worst array's conflicts, for another to be worth an edit */
};

/* Arrays with rows of one size, which usually share the constant that gives it. */
struct row_group {
    uint64_t row_bytes, element_bytes;
    uint64_t score;
    bool is_declared, is_column_major;
    const struct suspect *worst;
    VECTOR(uint32_t) objects;
};

typedef VECTOR(struct row_group) group_list;

/*
 * An unrolled loop takes several rows at a step, and a diagonal or a stencil is a few elements off.
 * So the row is whatever lies near the object's own step, and divides it evenly.
 */
static uint64_t infer_row(const struct survey *survey, const struct survey_walk *walk,
                          uint64_t element_bytes)
{
    enum {
        MOST_ELEMENTS_OFF = 4
    };
    uint64_t stride = labs(walk->stride), step = survey->objects[walk->object].step, bytes = 0;
    uint64_t rows = step ? max((stride + step / 2) / step, 1) : 1;
    uint64_t guess = stride % rows == 0 && rows <= 16 ? stride / rows : stride;
    vector_for_each (block, &survey->blocks)
        bytes = block->object == walk->object ? max(bytes, block->bytes) : bytes;
    for (uint64_t off = 0; off <= MOST_ELEMENTS_OFF * element_bytes && off + 1 < guess;
         off += element_bytes) {
        if (bytes % (guess + off) == 0)
            return guess + off;
        if (bytes % (guess - off) == 0)
            return guess - off;
    }
    return guess;
}

/* `row_bytes` is 0 if it has no rows to pad. */
static struct row_group shape_of(const struct survey *survey, const struct suspect *suspect)
{
    const struct survey_object *object = &survey->objects[suspect->object];
    struct row_group shape = {.element_bytes = object->element_bytes,
                              .is_column_major = object->is_column_major,
                              .is_declared = object->row_bytes >= SURVEY_SMALLEST_BLOCK / 2,
                              .worst = suspect};
    if (shape.is_declared && (suspect->crowded || !suspect->region_is_crowded))
        shape.row_bytes = object->row_bytes;
    else if (suspect->crowded)
        shape.row_bytes =
            infer_row(survey, suspect->crowded,
                      min(object->element_bytes ?: suspect->crowded->access_bytes, 8));
    if (!shape.element_bytes || shape.row_bytes % shape.element_bytes ||
        shape.row_bytes == shape.element_bytes)
        shape.element_bytes = 0;
    return shape;
}

static void join_group(group_list *groups, struct row_group shape)
{
    const struct suspect *suspect = shape.worst;
    struct row_group *group = NULL;
    vector_for_each (other, groups) {
        if (other->row_bytes == shape.row_bytes && other->element_bytes == shape.element_bytes)
            group = other;
    }
    if (!group) {
        vector_push(groups, shape);
        group = vector_last(groups);
    }
    group->score += suspect->score;
    group->is_declared &= shape.is_declared;
    if (suspect->score > group->worst->score)
        group->worst = suspect;
    vector_push(&group->objects, suspect->object);
}

/* How well a stride spreads over the sets, with each level weighed by its conflicts. */
static double spread(const struct survey *survey, uint64_t stride)
{
    double sum = 0;
    for (unsigned level = 0; level < EVENT_LEVELS; level++) {
        const struct profile_cache *cache = profile_data_cache(&survey->profile, level);
        if (cache)
            sum += (double)sets_walked(cache, stride) * cache->ways * cache->line /
                   (double)cache->bytes * profile_miss_weight(&survey->profile, level) *
                   (double)(1 + survey->totals.of[event_at_level(EVENT_D1CONF, level)]);
    }
    return sum;
}

/* Whole lines, so that rows keep their alignment; and as few as spread the walk well. */
static uint64_t choose_padding(const struct survey *survey, const struct row_group *group)
{
    enum {
        MOST_LINES = 8
    };
    uint64_t line = profile_data_cache(&survey->profile, 0)->line, row = group->row_bytes;
    uint64_t stride = group->worst->crowded ? (uint64_t)labs(group->worst->crowded->stride) : row;
    /* An unrolled walk is still one row at a time, as the cache sees it. */
    if (stride % row == 0 && stride / row <= 8)
        stride = row;
    uint64_t best = 0;
    double best_spread = 0;
    for (uint64_t lines = 1; lines <= MOST_LINES; lines++) {
        uint64_t pad = round_up(lines * line, group->element_bytes ?: 1);
        double found = spread(survey, stride + max((stride + row / 2) / row, 1) * pad);
        if (found > 1.2 * best_spread) {
            best = pad;
            best_spread = found;
        }
    }
    return best;
}

static void explain(struct candidate *candidate, const struct survey *survey,
                    const struct suspect *worst)
{
    const struct profile *profile = &survey->profile;
    const struct costs *costs = &survey->object_costs[worst->object];
    unsigned level = 0;
    for (unsigned other = 1; other < EVENT_LEVELS; other++) {
        if (profile_miss_weight(profile, other) * costs->of[event_at_level(EVENT_D1CONF, other)] >
            profile_miss_weight(profile, level) * costs->of[event_at_level(EVENT_D1CONF, level)])
            level = other;
    }
    const struct profile_cache *cache = profile_data_cache(profile, level);
    struct site_text site = region_site(profile, worst->region);
    uint64_t stride = worst->crowded ? labs(worst->crowded->stride) : 0;
    vector_push(&candidate->details,
                stride ? arena_format(&candidate->arena,
                                      "At %s, a stride of %" PRIu64
                                      " bytes reaches %u of %s's %" PRIu64 " sets.",
                                      site.text, stride, sets_walked(cache, stride),
                                      level_name(level), cache_sets(cache))
                       : arena_format(&candidate->arena,
                                      "At %s, rows that are used together share sets of %s.",
                                      site.text, level_name(level)));
}

static void describe(struct candidate *candidate, const struct survey *survey,
                     const struct row_group *group)
{
    uint64_t unit = group->element_bytes ?: 1;
    const char *part = group->is_column_major ? "first dimension"
                       : group->is_declared   ? "rows"
                                              : "leading dimension";
    candidate->change =
        arena_format(&candidate->arena, "Pad the %s of %s from %" PRIu64 " to %" PRIu64 " %s", part,
                     candidate_object_names(candidate, survey), group->row_bytes / unit,
                     (group->row_bytes + candidate->pad_bytes) / unit,
                     group->element_bytes ? "elements" : "bytes");
    explain(candidate, survey, group->worst);
    if (!group->is_declared)
        vector_push(&candidate->details,
                    "No type gives that dimension; it is taken from the stride.");
}

static void propose(const struct survey *survey, const struct row_group *group,
                    candidate_list *candidates)
{
    struct candidate *candidate = candidates_add(candidates, "pad-rows");
    candidate->is_promising = group->worst->crowded;
    candidate->pad_bytes = choose_padding(survey, group);
    vector_for_each (object, &group->objects) {
        if (conflict_score(&survey->profile, &survey->object_costs[*object]) >=
            group->worst->score / LEAST_SHARE)
            candidate_add_object(candidate, *object);
    }
    vector_for_each (object, &candidate->objects) {
        vector_push(&candidate->layout,
                    {*object, .row_bytes = group->row_bytes, .pad_bytes = candidate->pad_bytes});
    }
    candidate->extra_bytes = layout_extra_bytes(survey, &candidate->layout);
    describe(candidate, survey, group);
}

static int by_falling_score(const void *left, const void *right)
{
    const struct row_group *a = left, *b = right;
    return compare_values(b->score, a->score) ?: compare_values(a->row_bytes, b->row_bytes);
}

void propose_row_padding(const struct survey *survey, candidate_list *candidates)
{
    AUTO_FREE suspect_list suspects = find_suspects(survey);
    AUTO_FREE group_list groups = {0};
    vector_for_each (suspect, &suspects) {
        struct row_group shape = shape_of(survey, suspect);
        if (shape.row_bytes)
            join_group(&groups, shape);
    }
    vector_sort(&groups, by_falling_score);
    vector_for_each (group, &groups) {
        if (group - groups.items < MOST_CANDIDATES && is_worth_trying(survey, group->score))
            propose(survey, group, candidates);
        vector_free(&group->objects);
    }
}
