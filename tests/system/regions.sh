#!/bin/bash
# Regions of interest and dumps.
# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/lib.sh"

# The reads of regions.c's arrays in ./report.json.
reads() {
    local name counts=()
    for name in before inside in_thread after; do
        counts+=("$(object_named "$name" Dr | grep . || echo 0)")
    done
    echo "${counts[*]}"
}

test_everything_counts_by_default() {
    compile regions.c -pthread
    profile -- ./regions plain
    assert_equal "$(reads)" "1000 2000 1000 1000"
    assert_json report.json '[.objects[] | select(.kind == "stack" and .events.Dw > 0)] | length >= 2'
}

test_toggle_collect_counts_all_threads_while_the_function_runs() {
    compile regions.c -pthread
    profile '--toggle-collect=so?v*' -- ./regions plain
    assert_equal "$(reads)" "0 1000 1000 0"
    profile --toggle-collect=solve --collect-atstart=yes -- ./regions plain
    assert_equal "$(reads)" "1000 1000 0 1000"
}

test_collection_by_request_finds_the_caches_warm() {
    compile regions.c -pthread
    for way in collect toggle callgrind-toggle; do
        profile --collect-atstart=no -- ./regions $way
        assert_equal "$(reads)" "0 1000 1000 0" $way
        assert_equal "$(object_named inside DLmr)" 0 $way
    done
}

test_instrumentation_by_request_finds_the_caches_cold() {
    compile regions.c -pthread
    for way in instrument callgrind-instrument; do
        profile --instr-atstart=no -- ./regions $way
        assert_equal "$(reads)" "0 1000 1000 0" $way
        assert_equal "$(object_named inside DLmr)" 1000 $way
    done
}

test_zeroing_and_dumping_by_request() {
    compile regions.c -pthread
    for way in zero callgrind-zero; do
        profile -- ./regions $way
        assert_equal "$(reads)" "0 1000 1000 1000" "$way at exit"
        objgrind report --format=json profile.dump1 >report.json
        assert_equal "$(reads)" "0 1000 1000 0" "$way in the dump"
        rm profile.dump1
    done
}

test_vgdb_dumps_a_program_that_is_still_running() {
    compile spin.c
    local prefix=--vgdb-prefix=$PWD/vgdb
    objgrind run -q "${CACHES[@]}" --objgrind-out-file=profile "$prefix" -- ./spin &
    eventually test -e ready
    timeout 30 "${VALGRIND%/*}/vgdb" "$prefix" --max-invoke-ms=0 --pid=$! dump
    eventually test -e profile.dump1
    [[ ! -e profile ]] || fail "the program has ended"
    objgrind report --format=json profile.dump1 >report.json
    assert_equal "$(object_named cache Dr)" 1000
    rm ready
    wait $!
}

run_tests "$@"
