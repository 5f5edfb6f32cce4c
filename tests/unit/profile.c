#include "objgrind/profile/digits.h"
#include "objgrind/profile/rollup.h"
#include "tests/unit/profiles.h"
#include "tests/unit/unit.h"

/* Seven lines. */
#define START                                                                                      \
    "objgrind profile 1\n[run] complete\n1\n[functions] name\n\"f\"\n[instructions] function\n0\n"

static void assert_same_costs(const struct costs *a, const struct costs *b)
{
    ck_assert_mem_eq(a, b, sizeof(*a));
}

TEST_ROUNDS(what_is_written_is_read_back, 10)
{
    CLEANUP(profile_deinit) struct profile written;
    CLEANUP(profile_deinit) struct profile read = {0};
    random_profile(&written, _i);
    AUTO_FREE char *text = profile_to_text(&written, profile_write);
    assert_ok(profile_from_text(&read, text));
    AUTO_FREE char *again = profile_to_text(&read, profile_write);
    ck_assert(strcmp(text, again) == 0);
    ck_assert_uint_eq(read.events, written.events);
    ck_assert_uint_eq(read.costs.count, written.costs.count);
    for (size_t row = 0; row < read.costs.count; row++) {
        struct costs before = {0}, after = {0};
        profile_add_counts(&written, written.costs.items[row].counts, &before);
        profile_add_counts(&read, read.costs.items[row].counts, &after);
        assert_same_costs(&before, &after);
    }
}

TEST(digits_agree_with_printf_at_every_length)
{
    for (uint64_t power = 1, round = 0; round < 20 + 64; round++) {
        uint64_t edge = round < 20 ? power : 1ULL << (round - 20);
        power *= 10;
        for (uint64_t number = edge - 2; number != edge + 1; number++) {
            char made[64] = "", expected[64];
            *append_address(append_decimal(made, number), number) = '\0';
            snprintf(expected, sizeof(expected), "%ju0x%jx", (uintmax_t)number, (uintmax_t)number);
            ck_assert_str_eq(made, expected);
        }
    }
}

/* Each half of eight digits is worked out apart, so these try all that either can hold. */
TEST(digits_agree_with_printf_in_both_halves)
{
    for (unsigned half = 0; half < 10000; half++) {
        unsigned number = half * 10000 + (9999 - half);
        char made[MOST_DIGITS], expected[MOST_DIGITS];
        *append_decimal(made, number) = '\0';
        snprintf(expected, sizeof(expected), "%u", number);
        if (strcmp(made, expected) != 0)
            ck_assert_str_eq(made, expected);
    }
}

TEST(any_bit_makes_a_count_nonzero)
{
    for (unsigned event = 0; event < EVENT_COUNT; event++) {
        for (unsigned bit = 0; bit < 64; bit++) {
            struct costs costs = {0};
            costs.of[event] = 1ULL << bit;
            ck_assert_uint_eq(costs_nonzero(&costs), event_bit(event));
        }
    }
}

TEST(counts_that_are_not_asked_for_are_passed_over)
{
    uint64_t packed[PACKED_COSTS_MAX_WORDS];
    costs_pack(&(struct costs){.of = {[EVENT_IR] = 5, [EVENT_DW] = 70, [EVENT_BC] = 9}}, packed);
    event_set events = event_bit(EVENT_DR) | event_bit(EVENT_DW) | event_bit(EVENT_VEC);
    char text[MOST_COSTS_BYTES];
    *append_costs(text, packed, events, ' ', false) = '\0';
    ck_assert_str_eq(text, " 0 70");
    *append_costs(text, packed, events, ' ', true) = '\0';
    ck_assert_str_eq(text, " 0 70 0");
}

TEST(strings_hold_any_bytes_and_numbers_any_size)
{
    char bytes[256] = "";
    for (int byte = 1; byte < 256; byte++)
        bytes[byte - 1] = (char)byte;
    struct profile written = {.command = bytes, .host = "", .model = "-", .pid = UINT64_MAX};
    CLEANUP(profile_deinit) struct profile read = {0};
    AUTO_FREE char *text = profile_to_text(&written, profile_write);
    assert_ok(profile_from_text(&read, text));
    ck_assert_str_eq(read.command, bytes);
    ck_assert_str_eq(read.host, "");
    ck_assert_str_eq(read.model, "-");
    ck_assert_ptr_null(read.source);
    ck_assert_uint_eq(read.pid, UINT64_MAX);
}

TEST(unknown_sections_columns_and_events_are_skipped)
{
    CLEANUP(profile_deinit) struct profile profile = {0};
    assert_ok(profile_from_text(&profile, START "[future] a b\n1 \"x\n"
                                                "[costs] note instruction Dw Future Dr Later\n"
                                                "\"a b\" 0 3 4 5\n- 0 10\n[end]"));
    struct costs totals = profile_totals(&profile);
    assert_same_costs(&totals, &(struct costs){.of = {[EVENT_DW] = 13, [EVENT_DR] = 5}});
    ck_assert_uint_eq(profile.events, event_bit(EVENT_DR) | event_bit(EVENT_DW));
    ck_assert_uint_eq(profile.costs.items[0].object, NO_INDEX);
}

static const struct {
    const char *text, *message;
} malformed[] = {
    {"", "is empty"},
    {"hello\n", ":1: this is not an objgrind profile"},
    {"# callgrind format\n", "is a callgrind file"},
    {"objgrind profile 2\n", ":1: the format has version '2'"},
    {"objgrind profile 1\n1\n", ":2: a row comes before any section"},
    {"objgrind profile 1\n[end]\n", ":2: the profile has no row of [run]"},
    {"objgrind profile 1\n[run] complete\n2\n", ":3: complete: 2 is too large"},
    {"objgrind profile 1\n[run] complete\n1\n1\n", ":4: [run] has a second row"},
    {START "[costs] instruction\n1\n", ":9: instruction: [instructions] has no row 1"},
    {START "[costs] instruction\n-\n", ":9: instruction: a value is needed"},
    {START "[costs] object\n", ":8: the column instruction is missing"},
    {START "[costs] instruction Dr Dr\n", ":8: the column Dr comes twice"},
    {START "[costs] instruction Dr\n0 1 2\n", ":9: the row has more cells"},
    {START "[costs] instruction object\n0\n", ":9: the row ends before its object"},
    {START "[costs] instruction Dr\n0 1,000\n", ":9: Dr: '1,000' is not a whole number"},
    {START "[costs] instruction Dr\n0 -1\n", ":9: Dr: '-1' is not a whole number"},
    {START "[costs] instruction Dr\n0 18446744073709551616\n",
     ":9: Dr: 18446744073709551616 is too large"},
    {START "[loops] function parent\n0 0\n", ":9: parent: [loops] has no row 0"},
    {START "[loops] function line\n0 4294967296\n", ":9: line: 4294967296 is too large"},
    {START "[loops] id function\n1 0\n", ":9: id: found 1 where 0 comes next"},
    {START "[objects] name kind\n0 heap\n", ":9: name: there is no string 0"},
    {START "[objects] name kind\n\"a\" pile\n", ":9: kind: 'pile' is unknown"},
    {START "[strings] text\n\"a\n", ":9: text: a string lacks its closing quote"},
    {START "[strings] text\n\"a\\x00\"\n", ":9: text: a string has an escape"},
    {START "[functions] name\n", ":8: [functions] comes twice"},
    {START "[end]\nobjgrind profile 1\n", ":9: text follows [end]"},
};

TEST_ROUNDS(a_malformed_profile_is_refused_with_its_line, ARRAY_SIZE(malformed))
{
    struct profile profile = {0};
    assert_error(profile_from_text(&profile, malformed[_i].text), malformed[_i].message);
}

TEST(a_profile_that_is_cut_anywhere_is_refused)
{
    CLEANUP(profile_deinit) struct profile whole;
    random_profile(&whole, 1);
    whole.costs.count = whole.calls.count = 2;
    AUTO_FREE char *text = profile_to_text(&whole, profile_write);
    for (size_t length = strlen(text) - 2; length > strlen("objgrind profile 1"); length--) {
        struct profile profile = {0};
        text[length] = '\0';
        assert_error(profile_from_text(&profile, text), "is cut short");
    }
}

static struct costs naive_sum(const struct profile *profile, uint32_t region, uint32_t object)
{
    struct costs sum = {0};
    vector_for_each (row, &profile->costs) {
        if (profile_region_of(profile, row->instruction) == region && row->object == object)
            profile_add_counts(profile, row->counts, &sum);
    }
    return sum;
}

TEST_ROUNDS(rollups_agree_with_naive_sums, 5)
{
    CLEANUP(profile_deinit) struct profile profile;
    random_profile(&profile, _i);
    AUTO_FREE struct costs *by_region = profile_costs_by_region(&profile);
    AUTO_FREE struct costs *by_function = profile_costs_by_function(&profile);
    AUTO_FREE struct costs *summed = xcalloc(profile.functions.count, sizeof(*summed));
    CLEANUP(region_breakdown_deinit) struct region_breakdown breakdown;
    region_breakdown_init(&breakdown, &profile);
    for (uint32_t region = 0; region < profile_region_count(&profile); region++) {
        struct costs sum = naive_sum(&profile, region, NO_INDEX);
        region_breakdown_select(&breakdown, region);
        vector_for_each (used, &breakdown.objects) {
            struct costs expected = naive_sum(&profile, region, used->object);
            assert_same_costs(&used->costs, &expected);
            costs_add(&sum, &expected);
        }
        assert_same_costs(&by_region[region], &sum);
        costs_add(&summed[region_function(&profile, region)], &sum);
    }
    ck_assert_mem_eq(by_function, summed, profile.functions.count * sizeof(*summed));
}

/* So many that their slots collide. Object n has two rows of n reads. */
TEST(a_region_keeps_many_objects_apart)
{
    enum {
        OBJECTS = 500
    };
    CLEANUP(profile_deinit) struct profile profile = {0};
    vector_resize(&profile.functions, 1);
    vector_resize(&profile.objects, OBJECTS);
    vector_push(&profile.instructions, {.loop = NO_INDEX});
    for (uint32_t row = 0; row < 2 * OBJECTS; row++) {
        uint32_t object = row * 7 % OBJECTS;
        struct costs costs = {.of = {[EVENT_DR] = object}};
        vector_push(&profile.costs, {0, object, profile_store_counts(&profile, &costs)});
    }
    CLEANUP(region_breakdown_deinit) struct region_breakdown breakdown;
    region_breakdown_init(&breakdown, &profile);
    region_breakdown_select(&breakdown, 0);
    ck_assert_uint_eq(breakdown.objects.count, OBJECTS);
    vector_for_each (used, &breakdown.objects)
        ck_assert_uint_eq(used->costs.of[EVENT_DR], 2UL * used->object);
}

TEST(caches_differ_by_any_one_property)
{
    struct profile_cache usual = {"D1", 32768, 8, 64, NULL};
    struct profile_cache others[] = {{"D1", 16384, 8, 64, NULL},
                                     {"D1", 32768, 4, 64, NULL},
                                     {"D1", 32768, 8, 32, NULL},
                                     {"D1", 32768, 8, 64, "plru"}};
    struct profile first = {.caches = {&usual, 1, 1}}, none = {0};
    ck_assert_ptr_null(cache_that_differs(&first, &first));
    ck_assert_pstr_eq(cache_that_differs(&none, &first), "D1");
    for (size_t i = 0; i < ARRAY_SIZE(others); i++) {
        struct profile second = {.caches = {&others[i], 1, 1}};
        ck_assert_pstr_eq(cache_that_differs(&first, &second), "D1");
    }
}
