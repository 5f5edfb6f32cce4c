#include "objgrind/profile/merge.h"

#include "objgrind/profile/rollup.h"
#include "objgrind/profile/spread.h"
#include "tests/unit/profiles.h"
#include "tests/unit/unit.h"

#define START "objgrind profile 1\n[run] complete\n1\n"

static void add_random(struct merger *merger, uint64_t first_seed, unsigned count)
{
    for (unsigned i = 0; i < count; i++) {
        CLEANUP(profile_deinit) struct profile profile;
        random_profile(&profile, first_seed + i);
        assert_ok(merger_add(merger, &profile));
    }
}

static struct error *add_text(struct merger *merger, const char *text)
{
    CLEANUP(profile_deinit) struct profile profile = {0};
    assert_ok(profile_from_text(&profile, text));
    return merger_add(merger, &profile);
}

TEST_ROUNDS(merging_is_associative, 10)
{
    CLEANUP(merger_deinit) struct merger flat = {0};
    CLEANUP(merger_deinit) struct merger tree = {0};
    add_random(&flat, 10 * _i, 6);
    for (unsigned size = 1, seed = 10 * _i; size <= 3; seed += size++) {
        CLEANUP(merger_deinit) struct merger branch = {0};
        add_random(&branch, seed, size);
        AUTO_FREE char *text = profile_to_text(&branch.merged, profile_write);
        assert_ok(add_text(&tree, text));
    }
    AUTO_FREE char *flat_text = profile_to_text(&flat.merged, profile_write);
    AUTO_FREE char *tree_text = profile_to_text(&tree.merged, profile_write);
    ck_assert(strcmp(flat_text, tree_text) == 0);
    ck_assert_uint_eq(tree.merged.ranks, 6);
}

static uint64_t misses_of(const struct profile *profile, const char *name)
{
    AUTO_FREE struct costs *costs = profile_costs_by_object(profile);
    for (size_t object = 0; object < profile->objects.count; object++) {
        if (strcmp(profile->objects.items[object].name, name) == 0)
            return costs_data_misses(&costs[object], 1);
    }
    return 0;
}

TEST_ROUNDS(sums_and_spreads_agree_with_the_ranks, 10)
{
    enum {
        RANKS = 3
    };
    CLEANUP(merger_deinit) struct merger merger = {0};
    add_random(&merger, _i, RANKS);
    unsigned checked = 0;
    vector_for_each (spread, &merger.merged.spreads) {
        if (strcmp(spread->measure, "D2m") != 0)
            continue;
        const char *name = merger.merged.objects.items[spread->object].name;
        uint64_t least = UINT64_MAX, most = 0, total = 0;
        for (unsigned i = 0; i < RANKS; i++) {
            CLEANUP(profile_deinit) struct profile rank;
            random_profile(&rank, _i + i);
            uint64_t misses = misses_of(&rank, name);
            least = min(least, misses);
            most = max(most, misses);
            total += misses;
        }
        ck_assert_uint_eq(misses_of(&merger.merged, name), total);
        ck_assert_uint_eq(spread_least(&merger.merged, spread), least);
        ck_assert_uint_eq(spread->most, most);
        ck_assert_double_eq(spread_mean(&merger.merged, spread), (double)total / RANKS);
        checked++;
    }
    ck_assert_uint_ge(checked, 4);
}

TEST(more_ranks_of_the_same_shape_take_no_more_memory)
{
    CLEANUP(merger_deinit) struct merger merger = {0};
    add_random(&merger, 0, 3);
    struct profile before = merger.merged;
    for (int round = 0; round < 50; round++)
        add_random(&merger, 0, 3);
    ck_assert_uint_eq(merger.merged.packed_counts.count, before.packed_counts.count);
    ck_assert_uint_eq(merger.merged.costs.count, before.costs.count);
    ck_assert_uint_eq(merger.merged.spreads.count, before.spreads.count);
    ck_assert_uint_eq(merger.merged.strings.strings.count, before.strings.strings.count);
}

TEST(a_module_is_its_build_id_or_else_its_path)
{
    CLEANUP(merger_deinit) struct merger merger = {0};
    assert_ok(add_text(&merger, START "[modules] build_id path\n\"1\" \"/a\"\n- \"/b\"\n[end]\n"));
    assert_ok(add_text(&merger, START "[modules] build_id path\n\"1\" \"/c\"\n- \"/b\"\n[end]\n"));
    ck_assert_uint_eq(merger.merged.modules.count, 2);
    assert_ok(add_text(&merger, START "[modules] build_id path\n\"2\" \"/a\"\n- \"/c\"\n[end]\n"));
    ck_assert_uint_eq(merger.merged.modules.count, 4);
}

TEST(objects_join_by_identity_and_keep_distinct_names)
{
#define OBJECTS START "[objects] identity name kind file line blocks\n"
    CLEANUP(merger_deinit) struct merger merger = {0};
    assert_ok(
        add_text(&merger, OBJECTS "- \"a\" heap \"x.c\" 1 1\n\"k\" \"b\" heap - 0 2\n[end]\n"));
    assert_ok(
        add_text(&merger, OBJECTS "- \"a\" heap \"x.c\" 2 4\n\"k\" \"c\" heap - 0 8\n[end]\n"));
    const struct profile *merged = merger_finish(&merger);
    ck_assert_uint_eq(merged->objects.count, 3);
    ck_assert_uint_eq(merged->objects.items[1].blocks, 10);
    ck_assert_str_eq(merged->objects.items[0].name, "a");
    ck_assert_str_eq(merged->objects.items[2].name, "a #2");
}

TEST(allocation_contexts_stay_whole)
{
#define FRAMES                                                                                     \
    START "[objects] name kind\n\"a\" heap\n[allocation_frames] object depth return_address\n"
    CLEANUP(merger_deinit) struct merger merger = {0};
    assert_ok(add_text(&merger, FRAMES "0 0 1\n0 1 2\n[end]\n"));
    assert_ok(add_text(&merger, FRAMES "0 0 1\n0 1 3\n0 0 1\n0 1 2\n0 0 1\n[end]\n"));
    const uint64_t expected[] = {1, 2, 1, 3, 1};
    ck_assert_uint_eq(merger.merged.allocation_frames.count, ARRAY_SIZE(expected));
    for (size_t i = 0; i < ARRAY_SIZE(expected); i++)
        ck_assert_uint_eq(merger.merged.allocation_frames.items[i].return_address, expected[i]);
}

TEST(an_event_that_one_rank_lacks_is_not_measured)
{
    CLEANUP(merger_deinit) struct merger merger = {0};
    assert_ok(add_text(&merger, START "[costs] instruction Dr Dw\n[end]\n"));
    assert_ok(add_text(&merger, START "[costs] instruction Ir Dw\n[end]\n"));
    ck_assert_uint_eq(merger.merged.events, event_bit(EVENT_DW));
}
