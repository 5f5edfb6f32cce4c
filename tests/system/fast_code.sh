#!/bin/bash
# A program does the same, and counts the same, whether the recorder or Valgrind generates its code.
# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/lib.sh"

need_fast_code() {
    local feature
    for feature in avx2 bmi2 fma abm; do
        grep -qw "$feature" /proc/cpuinfo || skip "the processor lacks $feature"
    done
}

# both_ways [OPTIONS] -- PROGRAM...: leaves its output in ./output, and a log of the fast run.
# Misses are left out, as the C library's start-up looks random bytes up in a table.
both_ways() {
    local fast
    need_fast_code
    for fast in no yes; do
        profile --stats=yes --fast-code=$fast "$@" >output
        awk '/^\[/ { table = $1 } table ~ /costs|calls/ { print $1, $3, $4, $5 }' profile |
            sort >counts
        [[ $fast == yes ]] || { mv output slow_output && mv counts slow_counts; }
    done
    cmp output slow_output
    diff counts slow_counts | head
    (($(wc -l <counts) > 1000)) || fail "the profile has no table of costs"
}

# like_native [OPTIONS] -- PROGRAM...
like_native() {
    both_ways "$@"
    while [[ $1 != -- ]]; do
        shift
    done
    "${@:2}" | diff - output
    test -s output
}

# From ./log: the percentage of blocks that the recorder compiled.
compiled_share() {
    awk '/objgrind: compiled/ { print int(100 * $4 / $6) }' log
}

# generate SEED CASES: builds ./cases. To try many more, set SEED.
generate() {
    awk -v seed="${SEED:-$1}" -v cases="$2" -f "$PROGRAMS/fast_code/generate.awk" \
        "$PROGRAMS/fast_code/instructions.txt" >cases.s
    gcc -O2 -no-pie cases.s "$PROGRAMS/fast_code/run_cases.c" -o cases
}

test_random_instructions() {
    generate 1 1600
    like_native -- ./cases
    assert_between "$(compiled_share)" 85 99 "per cent of blocks compiled"
}

test_random_instructions_in_blocks_that_follow_calls() {
    generate 2 300
    CACHES=()
    like_native --model=cachegrind -- ./cases
}

# assert_many_dropped HOW: by Valgrind's statistics in ./log.
assert_many_dropped() {
    grep -qE "transtab: $1 +[0-9]+,[0-9]{3} " log || fail "few translations were $1"
}

test_code_is_translated_again_when_our_memory_is_full() {
    generate 3 300
    need_fast_code
    profile --stats=yes --fast-code-bytes=100000 -- ./cases | diff - <(./cases)
    assert_many_dropped discarded
}

test_code_is_translated_again_when_valgrinds_is_full() {
    compile fast_code/surprises.c
    assert_equal "$(profile --stats=yes --num-transtab-sectors=2 -- ./surprises many_blocks)" 180000
    assert_many_dropped dumped
}

test_real_programs() {
    like_native -- sort -k2 "$SOURCE_DIR/COPYING"
    like_native -- gzip -nc "$SOURCE_DIR/COPYING"
    # shellcheck disable=SC2016 # an awk program
    like_native -- awk '{ sum += sqrt(length($0)) / NR } END { print sum }' "$SOURCE_DIR/COPYING"
    assert_between "$(compiled_share)" 98 100 "per cent of blocks compiled"
}

test_a_handler_sees_and_changes_the_registers_of_a_fault() {
    compile fast_code/surprises.c
    like_native -- ./surprises faults
    assert_contains output "at 1, rax 102, rsi -5, r12 109"
}

test_a_crash_is_reported_at_its_line() {
    need_fast_code
    compile fast_code/surprises.c -no-pie
    ulimit -c 0
    profile -- ./surprises crash || objgrind report --format=json profile >report.json
    addr2line -e surprises "$(sed -n 's/.* at \(0x.*\): crash .*/\1/p' log)" >place
    assert_contains place "$(site_of fast_code/surprises.c '/* crash */')"
    assert_equal "$(count before_crash Dw)" 100
}

test_code_that_changes_or_is_mapped_anew() {
    compile fast_code/surprises.c
    like_native -- ./surprises new_code
    # Code that checks itself for changes is left to Valgrind, and this code does not.
    like_native --smc-check=none -- ./surprises announced_code
}

test_deep_calls_and_calls_that_never_return() {
    compile fast_code/surprises.c
    like_native -- ./surprises deep_calls
}

test_a_signal_stops_a_busy_loop() {
    compile fast_code/surprises.c
    assert_equal "$(profile -- ./surprises timer)" rang
}

test_a_function_may_be_wrapped() {
    compile fast_code/surprises.c
    both_ways -- ./surprises wrapper
    assert_equal "$(cat output)" $((3 * 999 * 1000 / 2 + 1000))
}

test_a_debugger_stops_code_that_has_run() {
    need gdb
    compile fast_code/surprises.c
    local prefix=--vgdb-prefix=$PWD/vgdb
    profile "$prefix" --vgdb-error=0 -- ./surprises deep_calls >output &
    eventually compgen -G "vgdb-shared*"
    gdb -batch -nx -ex "target remote | ${VALGRIND%/*}/vgdb $prefix" -ex "set breakpoint pending on" -ex "tbreak longjmp" \
        -ex continue -ex "tbreak *descend" -ex continue -ex "print \$rdi" -ex "stepi 3" \
        -ex continue surprises >session 2>&1
    wait $!
    assert_contains session "\$1 = 10"
    assert_equal "$(cat output)" "100000 $((60000 * 60001 / 2))"
}

test_the_option_is_yes_or_no() {
    assert_fails 2 "--fast-code=off: the value must be yes or no" objgrind run --fast-code=off -- true
}

run_tests "$@"
