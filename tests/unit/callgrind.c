#include "callgrind-compat/callgrind.h"

#include "objgrind/profile/rollup.h"
#include "tests/unit/profiles.h"
#include "tests/unit/unit.h"

/* Sums one column over the lines of self cost. */
static uint64_t sum_self_costs(char *text, unsigned column)
{
    uint64_t sum = 0;
    bool is_call = false;
    for (char *line; (line = strsep(&text, "\n"));) {
        if (*line >= '0' && *line <= '9' && !is_call) {
            for (unsigned skipped = 0; skipped <= column; skipped++)
                line += *line ? 1 + strcspn(line + 1, " ") : 0;
            sum += strtoull(line, NULL, 10);
        }
        is_call = strstr(line, "calls=") == line;
    }
    return sum;
}

TEST_ROUNDS(self_costs_sum_to_the_totals, EVENT_COUNT)
{
    CLEANUP(profile_deinit) struct profile profile;
    random_profile(&profile, _i);
    AUTO_FREE char *code = profile_to_text(&profile, callgrind_write_code);
    AUTO_FREE char *data = profile_to_text(&profile, callgrind_write_data);
    ck_assert(!strstr(code, "calls=0") && !strstr(data, "calls=0"));
    unsigned left_out = __builtin_popcountll(self_only_events() & (event_bit(_i) - 1));
    if (!event_set_has(self_only_events(), _i))
        ck_assert_uint_eq(sum_self_costs(code, _i - left_out), profile_totals(&profile).of[_i]);
    /* With samples among its events, the profile has no MissCost column. */
    ck_assert_uint_eq(sum_self_costs(data, _i), profile_totals(&profile).of[_i]);
}

static const char names[] =
    "objgrind profile 1\n[run] complete command\n1 \"a\\x0aevents: X\"\n"
    "[functions] name file line\n"
    "\"f\" \"/a/x.c\" 1\n\"f\" \"/b/x.c\" 1\n\"f\" \"/c/x.c\" 1\n\"(1)\\x0afn=g\" - 0\n\" \" - 0\n"
    "[loops] function parent file line\n0 - \"/a/x.c\" 2\n0 0 \"/a/x.c\" 3\n"
    "[instructions] function loop file line\n0 1 \"/a/x.h\" 9\n"
    "[objects] name kind\n\"f\" heap\n"
    "[costs] instruction object Ir Dr D1mr\n0 - 8\n0 0 0 4 2\n"
    "[calls] instruction callee calls Ir\n0 1 3 50\n[end]\n";

static void assert_writes(void (*write)(const struct profile *, FILE *), const char *wanted)
{
    CLEANUP(profile_deinit) struct profile profile = {0};
    assert_ok(profile_from_text(&profile, names));
    AUTO_FREE char *text = profile_to_text(&profile, write);
    ck_assert_msg(strstr(text, wanted), "no '%s' in:\n%s", wanted, text);
}

TEST(equal_and_hostile_names_stay_apart)
{
    assert_writes(callgrind_write_code, "cmd: a\\x0aevents: X\n");
    assert_writes(callgrind_write_code, "\nfn=(1) f\nfi=(2) /a/x.h\ncfi=(3) /b/x.c\ncfn=(2) f "
                                        "[x.c:1]\ncalls=3 1\n9 50\n9 8 4 2 20\n");
    assert_writes(callgrind_write_code, "\nfn=(3) f [x.c:1] #2\n");
    assert_writes(callgrind_write_code, "\nfn=(4) (1)\\x0afn=g\n");
    assert_writes(callgrind_write_code, "\nfn=(5) ???\n");
}

TEST(functions_call_loops_and_loops_call_objects)
{
    assert_writes(callgrind_write_data, "ob=(1) [heap]\nfl=(1) ???\nfn=(1) f\n0 20 0 4 2\n");
    assert_writes(callgrind_write_data, " f [x.c:1]\n1 0\ncfn=(3)\ncalls=1 2\n2 20 8 4 2\n");
    assert_writes(callgrind_write_data, "cfn=(4) loop x.c:3 in f\ncalls=1 3\n3 20 8 4 2\n");
    assert_writes(callgrind_write_data, "cob=(1)\ncfi=(1)\ncfn=(1)\ncalls=4 0\n3 20 0 4 2\n");
    /* What is left of the loop's cost goes to the fetches. */
    assert_writes(callgrind_write_data, "cfn=(2)\ncalls=8 0\n3 0 8\n");
}
