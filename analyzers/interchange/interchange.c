#include "analyzers/interchange/interchange.h"

#include "objgrind/replay/interchange.h"

enum {
    MOST_CANDIDATES = 4
};

static struct stage *make_stage(const struct candidate *candidate, const struct survey *survey,
                                struct stage *next)
{
    return interchange_stage_new(survey, *vector_last(&candidate->loops), next);
}

static struct site_text instruction_site(const struct profile *profile, uint32_t index)
{
    const struct profile_instruction *instruction = &profile->instructions.items[index];
    return instruction->source.file
               ? source_site(instruction->source)
               : code_site(profile, instruction->function, instruction->address);
}

static bool has_worked(struct stage *stage)
{
    return !interchange_outcome(stage).is_irregular;
}

static void conclude(struct candidate *candidate, const struct survey *survey, struct stage *stage)
{
    struct interchange_outcome outcome = interchange_outcome(stage);
    if (outcome.has_dependence)
        candidate->dependence = arena_format(
            &candidate->arena,
            "The trace shows a dependence against it: a write at %s and an access at %s touch the "
            "same bytes, and would change places.",
            instruction_site(&survey->profile, outcome.dependence.write).text,
            instruction_site(&survey->profile, outcome.dependence.other).text);
    vector_push(&candidate->details,
                candidate->dependence
                    ?: "The trace shows no dependence against it; it cannot show values that pass "
                       "through registers.");
}

struct ranked_loop {
    uint32_t loop;
    uint64_t score;
    uint64_t misses, strided_misses; /* In the survey's sample */
    uint32_t children;
};

static bool is_strided(const struct profile *profile, const struct survey_walk *walk)
{
    return (uint64_t)labs(walk->stride) > profile_data_cache(profile, 0)->line;
}

static void propose(const struct survey *survey, const struct ranked_loop *ranked,
                    candidate_list *candidates)
{
    const struct profile *profile = &survey->profile;
    uint32_t inner = ranked->loop, outer = profile->loops.items[inner].parent;
    struct candidate *candidate = candidates_add(candidates, "interchange");
    candidate->make_stage = make_stage;
    candidate->has_worked = has_worked;
    candidate->conclude = conclude;
    vector_push(&candidate->loops, outer);
    vector_push(&candidate->loops, inner);
    vector_for_each (walk, &survey->walks) {
        if (profile->instructions.items[walk->instruction].loop == inner &&
            is_strided(profile, walk) && 100 * walk->misses > ranked->strided_misses)
            candidate_add_object(candidate, walk->object);
    }
    candidate->change =
        arena_format(&candidate->arena, "Interchange the loops at %s and %s in %s",
                     region_site(profile, outer).text, region_site(profile, inner).text,
                     region_owner(profile, inner));
    vector_push(&candidate->details,
                arena_format(&candidate->arena,
                             "The inner one goes to a new line of %s at each step.",
                             candidate_object_names(candidate, survey)));
}

static int by_falling_score(const void *left, const void *right)
{
    const struct ranked_loop *a = left, *b = right;
    return compare_values(b->score, a->score) ?: compare_values(a->loop, b->loop);
}

/* Only an innermost loop that is alone in its parent can change places with it. */
static void score_loops(const struct survey *survey, struct ranked_loop *loops)
{
    const struct profile *profile = &survey->profile;
    vector_for_each (loop, &profile->loops) {
        if (loop->parent != NO_INDEX)
            loops[loop->parent].children++;
    }
    vector_for_each (walk, &survey->walks) {
        uint32_t loop = profile->instructions.items[walk->instruction].loop;
        if (loop == NO_INDEX)
            continue;
        loops[loop].misses += walk->misses;
        loops[loop].strided_misses += is_strided(profile, walk) ? walk->misses : 0;
    }
    AUTO_FREE struct costs *costs = profile_costs_by_region(profile);
    for (uint32_t i = 0; i < profile->loops.count; i++) {
        uint32_t parent = profile->loops.items[i].parent;
        loops[i].loop = i;
        if (!loops[i].children && parent != NO_INDEX && loops[parent].children == 1 &&
            2 * loops[i].strided_misses > loops[i].misses)
            loops[i].score = profile_miss_score(profile, &costs[i]);
    }
}

void propose_interchanges(const struct survey *survey, candidate_list *candidates)
{
    AUTO_VECTOR(struct ranked_loop, loops);
    vector_resize(&loops, survey->profile.loops.count);
    score_loops(survey, loops.items);
    vector_sort(&loops, by_falling_score);
    for (size_t i = 0; i < min(loops.count, MOST_CANDIDATES); i++) {
        if (is_worth_trying(survey, loops.items[i].score))
            propose(survey, &loops.items[i], candidates);
    }
}
