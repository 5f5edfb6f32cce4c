#include "analyzers/advise/screening.h"
#include "tests/unit/profiles.h"
#include "tests/unit/unit.h"

enum {
    SAMPLED_MISSES = 1000,
    OBJECTS = 2
};

/* A change to one object, and the L1 misses that it leaves in the sample. */
struct change {
    const char *kind;
    uint32_t object;
    uint64_t misses;
    bool passes;
};

static struct costs with_misses(uint64_t misses)
{
    return (struct costs){.of[EVENT_D1MR] = misses};
}

/* All the run's misses are object 0's. */
static void assert_screened(uint64_t run_misses, const struct change *changes)
{
    struct costs object_costs[OBJECTS] = {with_misses(run_misses)};
    struct survey survey = {.totals = object_costs[0], .object_costs = object_costs};
    assert_ok(profile_from_text(&survey.profile, "objgrind profile 1\n[run] complete\n1\n"
                                                 "[costs] instruction Dr D1mr D1mw\n[end]\n"));
    CLEANUP(candidates_deinit) candidate_list candidates = {0};
    for (const struct change *change = changes; change->kind; change++) {
        struct candidate *candidate = candidates_add(&candidates, change->kind);
        candidate_add_object(candidate, change->object);
        candidate->moves_fields = strcmp(change->kind, "shift") != 0;
    }
    AUTO_FREE trial_list sampled = {0};
    for (size_t i = 0; i < candidates.count; i++)
        vector_push(&sampled,
                    {{&candidates.items[i], 1, 1}, with_misses(changes[i].misses), false});
    vector_push(&sampled, {.totals = with_misses(SAMPLED_MISSES)});
    for (size_t i = 0; i < candidates.count; i++)
        ck_assert_msg(passes_screening(&survey, &sampled, &sampled.items[i]) == changes[i].passes,
                      "change %zu", i);
    profile_deinit(&survey.profile);
}

#define ASSERT_SCREENED(run_misses, ...)                                                           \
    assert_screened(run_misses, (const struct change[]){__VA_ARGS__, {0}})

TEST(a_shift_passes_if_it_gains_half_of_what_would_be_listed)
{
    ASSERT_SCREENED(10000, {"shift", 0, 100, true}, {"shift", 0, 980, true},
                    {"shift", 0, 990, false}, {"shift", 0, 1200, false});
}

TEST(a_change_passes_if_the_sample_has_not_seen_its_object_s_misses)
{
    ASSERT_SCREENED(20000, {"shift", 0, 1000, true}, {"shift", 1, 1000, false});
}

TEST(a_struct_layout_is_dropped_if_another_of_its_kind_gains_a_third_more)
{
    ASSERT_SCREENED(10000, {"split", 0, 600, true}, {"split", 0, 700, true},
                    {"split", 0, 701, false}, {"reorder", 0, 900, true}, {"split", 1, 900, true});
}
