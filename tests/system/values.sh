#!/bin/bash
# --values=yes and `objgrind values`: see docs/values.md.
# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/lib.sh"

readonly TURNS=100000

run_values() {
    profile --values=yes "$@"
    objgrind values --format=json profile >values.json
}

# waste KIND MARK: "BYTES PARTNER OBJECT" for each such row on that line.
waste() {
    jq -r --arg kind "$1" --arg site "$(site_of values.c "$2")" '.waste[] |
        select(.kind == $kind and .site == $site and .object != "sink") |
        "\(.bytes) \(.partner) \(.object)"' values.json
}

at() {
    site_of values.c "$1"
}

test_the_worked_examples() {
    compile values.c
    run_values -- ./values
    assert_equal "$(waste dead-store 'first access')" "4 $(at 'second access') cell"
    assert_equal "$(waste silent-store 'fifth access')" "4 $(at 'second access') cell"
    assert_equal "$(waste redundant-load 'fourth access')" "4 $(at 'third access') cell"
    assert_equal "$(waste redundant-load 'sixth access')" "4 $(at 'fourth access') cell"
    assert_json values.json '[.waste[] | select(.object == "cell")] | length == 4'
    assert_json values.json ".invariant[] | select(.site == \"$(at '/* series')\" and .value == 5) |
        .share == 5 / 8 and .repeats == 2 / 8 and [.top[].count] == [5, 2, 1]"
}

test_bytes_system_calls_and_allocation() {
    compile values.c
    run_values -- ./values
    assert_equal "$(waste dead-store 'eight bytes' | cut -d' ' -f1,3)" "7 text"
    assert_equal "$(waste dead-store 'read by the kernel')" ""
    assert_equal "$(waste redundant-load 'written by the kernel')" ""
    assert_equal "$(waste dead-store 'in a new block')$(waste silent-store 'in a new block')" ""
    assert_equal "$(waste dead-store cleared)" "$((8 * TURNS)) $(at filled) buffer"
}

assert_arguments() {
    run_values -- ./values
    assert_equal "$(jq -c '[.invariant[] | select(.function == "scale" and .parameter) |
        [.parameter, .value, .share]]' values.json)" '[["factor",-3,0.95],["mode",0,0.5]]'
}

test_arguments_and_hints() {
    compile values.c -O0
    assert_arguments
    compile values.c
    assert_arguments
    assert_equal "$(jq -r '.hints[].advice' values.json | sort)" "Clone scale for mode = 0 or 1.
Inline scale at $(at 'small call').
Specialise scale for factor = -3."
    # It is the value only after 25,000 others.
    assert_near "$(jq '.invariant[] | select(.value == 42) | .share' values.json)" 0.75 5
}

test_a_replay_a_merge_and_zeroed_counts() {
    compile values.c
    run_values --trace=yes -- ./values zero
    assert_equal "$(waste dead-store 'first access')" ""
    objgrind replay --objgrind-out-file=again objgrind.trace* >/dev/null
    objgrind values --format=json again | cmp - values.json
    objgrind merge profile again -o both
    objgrind values --format=json both >values.json
    assert_equal "$(waste dead-store cleared)" "$((16 * TURNS)) $(at filled) buffer"
}

test_a_real_program_runs_and_counts_as_without() {
    need bzip2
    seq 20000 >text
    profile --values=no -- bzip2 -c text >plain.out
    mv report.json plain.json
    assert_fails 2 --values=yes objgrind values profile
    run_values -- bzip2 -c text >values.out
    cmp plain.out values.out
    assert_equal "$(jq -c '.totals | [.Ir, .Dr, .Dw]' report.json)" \
        "$(jq -c '.totals | [.Ir, .Dr, .Dw]' plain.json)"
    assert_fails 2 --toggle-collect objgrind run --values=yes --toggle-collect=main -- true
}

run_tests "$@"
