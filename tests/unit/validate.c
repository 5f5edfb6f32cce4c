#include <math.h>

#include "analyzers/validate/agreement.h"
#include "tests/unit/unit.h"

/* Newcombe's worked examples, in Statistics in Medicine 17 (1998), 857. */
TEST(wilson_intervals_match_the_published_ones)
{
    ck_assert_double_eq_tol(share_interval(81, 263).low, 0.2553, 1e-4);
    ck_assert_double_eq_tol(share_interval(81, 263).high, 0.3662, 1e-4);
    ck_assert_double_eq(share_interval(0, 20).low, 0);
    ck_assert_double_eq_tol(share_interval(0, 20).high, 0.1611, 1e-4);
}

TEST(ranks_correlate_as_by_hand)
{
    const double rising[] = {1, 2, 30, 400}, swapped[] = {2, 1, 3, 4}, tied[] = {5, 5, 6, 7},
                 flat[] = {1, 1, 1, 1};
    ck_assert_double_eq_tol(rank_correlation(rising, swapped, 4), 1 - 6.0 * 2 / (4 * 15), 1e-9);
    ck_assert_double_eq_tol(rank_correlation(rising, tied, 4), 4.5 / sqrt(5 * 4.5), 1e-9);
    ck_assert(isnan(rank_correlation(rising, flat, 4)));
}

/* An object, which one function of the same name uses. */
static void add_object(struct profile *profile, const char *name, struct costs costs,
                       struct profile_use use)
{
    uint32_t index = vector_push(&profile->objects, {.name = name, .kind = OBJECT_STATIC});
    vector_push(&profile->functions, {.name = name, .module = NO_INDEX});
    vector_push(&profile->instructions, {.function = index, .loop = NO_INDEX});
    vector_push(&profile->costs, {index, index, profile_store_counts(profile, &costs)});
    profile->events |= costs_nonzero(&costs);
    use.function = use.object = index;
    use.loop = NO_INDEX;
    vector_push(&profile->uses, use);
}

TEST(a_prefetched_stream_is_told_from_a_chase_and_from_noise)
{
    static const struct {
        const char *name;
        uint64_t misses, stride, sampled_misses;
    } arrays[] = {{"stream", 6000, 8, 100}, {"chase", 2000, 0, 670}, {"steady", 2000, 0, 230}};
    CLEANUP(profile_deinit) struct profile simulated = {0};
    CLEANUP(profile_deinit) struct profile sampled = {.source = "pebs"};
    for (size_t i = 0; i < ARRAY_SIZE(arrays); i++) {
        add_object(&simulated, arrays[i].name,
                   (struct costs){.of = {[EVENT_DR] = 48000, [EVENT_D1MR] = arrays[i].misses}},
                   (struct profile_use){.stride = arrays[i].stride});
        add_object(&sampled, arrays[i].name, (struct costs){.of[EVENT_SAMPLES] = 5000},
                   (struct profile_use){.seen = {5000, {arrays[i].sampled_misses}}});
    }
    CLEANUP(validation_deinit) struct validation validation;
    assert_ok(validation_init(&validation, &simulated, &sampled));
    const struct subject *subjects = validation.objects.subjects.items;
    ck_assert(validation.objects.samples == 1000 && validation.loops.disagreements == 2);
    ck_assert_double_eq_tol(validation.objects.overlap, 0.1 + 0.2 + 0.2, 1e-9);
    ck_assert_double_eq_tol(validation.objects.rank_correlation, -1.5 / sqrt(1.5 * 2), 1e-9);
    ck_assert_str_eq(subjects[0].name, "chase");
    ck_assert_ptr_nonnull(strstr(subjects[0].cause, "irregular"));
    ck_assert_ptr_nonnull(strstr(subjects[1].cause, "prefetching hides its misses"));
    ck_assert_ptr_null(subjects[2].cause);
}
