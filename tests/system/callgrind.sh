#!/bin/bash
# The callgrind files of real runs, in the programs that read them.
# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/lib.sh"

# Leaves ./report.json and the run's three files under their usual names.
run_transpose() {
    compile transpose.c
    objgrind run "${CACHES[@]}" --log-file=log --collect-jumps=yes -- ./transpose "$@" >/dev/null
    objgrind report --format=json >report.json
}

# annotate FILE EVENT [OPTIONS]: every function's count, without percentages or commas.
annotate() {
    callgrind_annotate --auto=no --threshold=100 --show-percs=no --show="$2" --sort="$2" "${@:3}" "$1" |
        tr -d , | awk '/PROGRAM TOTALS/ { listed = 1; next } listed && $1 ~ /^[0-9]+$/'
}

test_callgrind_annotate_finds_the_profiles_totals_and_no_fault() {
    run_transpose $'(1) x\nevents: A'
    for file in callgrind.out.*.code callgrind.out.*.data; do
        callgrind_annotate --inclusive=yes --tree=both "$file" >out 2>warnings
        assert_equal "$(cat warnings; grep -i warning out)" "" "warnings for $file"
        assert_contains out 'to[i][j] = from[j][i];'
        for event in Ir Dw D1mr D2conf DLmw; do
            assert_equal "$(annotate "$file" "$event" | awk '{ sum += $1 } END { print sum }')" \
                "$(jq ".totals.$event" report.json)" "self costs of $event in $file"
        done
    done
}

test_the_data_file_ranks_objects_and_the_code_file_functions() {
    run_transpose
    # Every read down a column misses L1. The function's return may miss too.
    annotate callgrind.out.*.data D1mr >objects
    assert_equal "$(awk 'NR == 1 { print $1, $NF }' objects)" "$((512 * 512)) [[heap]]"
    assert_contains objects "weights [[static]]"
    annotate callgrind.out.*.code D1mr >functions
    assert_near "$(awk '/transpose.c:transpose/ { print $1 }' functions)" $((512 * 512)) 0.01
    annotate callgrind.out.*.code Dw --inclusive=yes >inclusive
    assert_near "$(awk '/transpose.c:main/ { print $1; exit }' inclusive)" $((3 * 512 * 512)) 1
}

# kcachegrind_log FILE: what KCachegrind prints until it has loaded the file and chosen a function.
kcachegrind_log() {
    local tries=0
    : >loader
    # shellcheck disable=SC2016 # The inner shell expands these
    HOME=$PWD XDG_RUNTIME_DIR=$PWD QT_QPA_PLATFORM=offscreen \
        dbus-run-session -- sh -c 'echo $$ >viewer.pid; exec kcachegrind "$0"' "$1" >loader 2>&1 &
    until grep -q Selected loader || ((++tries > 300)); do sleep 0.1; done
    kill "$(cat viewer.pid)"
    wait
    cat loader
}

test_kcachegrind_loads_both_files_without_a_warning() {
    need kcachegrind
    need dbus-run-session
    run_transpose $'(1) x\nevents: A'
    for file in callgrind.out.*.code callgrind.out.*.data; do
        kcachegrind_log "$file" >out
        assert_contains out Selected
        assert_equal "$(grep -F "$file" out)" "" "warnings for $file"
    done
    sed '$i nonsense' callgrind.out.*.data >broken
    kcachegrind_log broken >out
    assert_contains out broken
}

test_two_real_runs_merge() {
    run_transpose
    objgrind run "${CACHES[@]}" --log-file=log -- ./transpose >/dev/null
    objgrind merge objgrind.out.* -o both
    objgrind report --format=json both >both.json
    assert_equal "$(jq '.objects | length' both.json)" "$(jq '.objects | length' report.json)"
    assert_equal "$(jq '.loops | length' both.json)" "$(jq '.loops | length' report.json)"
    assert_json both.json '.objects[0].events.D1mr == 2 * 512 * 512'
}

run_tests "$@"
