#!/bin/bash
# Branch and vector events, jumps, blocks and coverage: see docs/branches.md.
# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/lib.sh"

readonly TURNS=30000

run_branches() {
    TEST_CC=gcc compile branches.c -O0
    profile "$@" -- ./branches
    objgrind branches --format=json profile >branches.json
}

# row LIST MARK KEY...: of the list's first row on that line.
row() {
    jq -r --arg site "$(site_of branches.c "$2")" "first(.$1[] | select(.site == \$site))"' |
        [.[$ARGS.positional[]] | tostring] | join(" ")' branches.json --args "${@:3}"
}

test_a_default_run_counts_branches_and_vectors() {
    run_branches
    assert_equal "$(row branches 'every third' executed taken mispredicted)" "$TURNS null null"
    assert_equal "$(row branches 'alternating call' kind executed)" "indirect $TURNS"
    assert_equal "$(loop_at branches.c 'loop of vectors' Vec)" $((4 * TURNS))
    assert_json report.json '(.totals | has("Bcm") | not) and (.objects[0].events | has("Bc") | not)'
}

test_the_predictor_learns_a_pattern_but_not_a_coin() {
    run_branches --branch-sim=yes
    assert_between "$(row branches 'every third' mispredicted)" 0 20
    assert_near "$(row branches '/* coin' mispredicted)" $((TURNS / 2)) 3
    assert_equal "$(row branches 'alternating call' mispredicted)" "$TURNS"
}

test_only_what_is_collected_counts() {
    run_branches --branch-sim=yes --collect-jumps=yes --toggle-collect=alternate
    assert_json branches.json ".totals.Bim == $TURNS and .totals.Bc == $TURNS + 1 and .totals.Bcm < 20"
}

test_totals_against_cachegrind() {
    need sqlite3
    "$SOURCE_DIR/tests/bench/branches.sh" sqlite3 :memory: \
        'select count(*) from generate_series(1, 20000) group by value * 7919 % 1009' >totals
    local ours theirs
    read -ra ours < <(grep ^objgrind totals)
    read -ra theirs < <(grep ^cachegrind totals)
    assert_near "${ours[1]}" "${theirs[1]}" 0.5 Bc
    assert_near "${ours[2]}" "${theirs[2]}" 0.5 Bcm
    assert_near "${ours[3]}" "${theirs[3]}" 0.5 Bi
    assert_near "${ours[4]}" "${theirs[4]}" 0.5 Bim
}

test_jumps_blocks_and_coverage() {
    run_branches --collect-jumps=yes
    assert_equal "$(row branches 'every third' taken)" $((2 * TURNS / 3))
    assert_equal "$(row blocks 'a third of the turns' runs)" $((TURNS / 3))
    assert_equal "$(row blocks 'unreached call' runs)" 0
    local unreached
    unreached=$(line_of branches.c 'unreached function')
    assert_equal "$(jq -r '.coverage[] | "\(.lines - .lines_run): \(.never_run)"' branches.json)" \
        "4: $((unreached - 1))-$((unreached + 1)), $(line_of branches.c 'unreached call')"
    assert_json branches.json 'any(.functions_never_run[]; .name == "never_called")'

    objgrind merge profile profile -o twice
    objgrind branches --format=json twice >branches.json
    assert_equal "$(row blocks 'a third of the turns' runs)" $((2 * TURNS / 3))
}

test_the_callgrind_files_have_jumps_on_request_and_no_false_inclusive_costs() {
    run_branches
    assert_equal "$(grep -c '^j' callgrind.out.profile.code)" 0
    run_branches --collect-jumps=yes --branch-sim=yes
    assert_contains callgrind.out.profile.code "jcnd=$((2 * TURNS / 3))/$TURNS "
    callgrind_annotate callgrind.out.profile.code >out 2>warnings
    assert_equal "$(cat warnings; grep -i warning out)" "" warnings
    assert_equal "$(grep -c '^events:.* Bc' callgrind.out.profile.code)" 0
    assert_equal "$(grep -c '^\[calls\].*Bc' profile)" 0
    assert_contains callgrind.out.profile.data " Bc Bcm Bi Bim Vec"
}

run_tests "$@"
