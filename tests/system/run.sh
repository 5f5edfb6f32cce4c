#!/bin/bash
# A run's options, refusals and files.
# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/lib.sh"

# assert_refused TEXT OPTIONS...: the program does not start, and nothing is written.
assert_refused() {
    assert_fails 2 "$1" objgrind run -q "${@:2}" -- touch started
    assert_equal "$(wc -l <failed.err)" 1 "lines of error for ${*:2}"
    assert_equal "$(find . -name started -o -name '*grind.*')" "" "files after ${*:2}"
}

run_quietly() {
    objgrind run -q "${CACHES[@]}" "$@"
}

files() {
    find . -type f -printf '%P\n' | sort | paste -sd' '
}

caches() {
    jq -r '[.caches[] | "\(.name)=\(.bytes),\(.ways),\(.line)"] | join(" ")' report.json
}

test_bad_options_are_refused_before_the_program_starts() {
    assert_refused "--D2=1M,8,64: unknown option" --D2=1M,8,64
    assert_refused "host or cachegrind" --model=zen
    assert_refused "yes or no" --collect-atstart=maybe
    assert_refused "value is missing" --toggle-collect=
    assert_refused "has no L2" --model=cachegrind --L2=1M,8,64
}

test_impossible_caches_are_refused_before_the_program_starts() {
    assert_refused "bytes,ways,line" --D1=32K
    assert_refused "whole number of sets" --D1=32K,12,64
    assert_refused "power of two" --LL=3M,16,48
    assert_refused "number of ways" --I1=32K,0,64
    assert_refused "at most" --LL=1024G,16,64
    assert_refused "cannot read missing.xml" --machine=missing.xml
    assert_refused "not hwloc XML" --machine="$PROGRAMS/walk.c"
    assert_refused "give --I1" --machine="$SOURCE_DIR/tests/fixtures/two-tiers.hwloc.xml"
}

test_unwritable_outputs_are_refused_before_the_program_starts() {
    mkdir folder
    assert_refused missing/profile --objgrind-out-file=missing/profile
    assert_refused "not a regular file" --objgrind-out-file=folder
    assert_refused "NO_SUCH_VARIABLE is not set" '--objgrind-out-file=%q{NO_SUCH_VARIABLE}'
    assert_refused "% must begin" --objgrind-out-file=%z
}

test_input_output_and_exit_status_are_the_programs() {
    local status=0
    # shellcheck disable=SC2016 # The inner shell expands these
    run_quietly -- sh -c 'read -r line; echo "$line $1"; echo oops >&2; exit 42' sh 'a b' \
        <<<hello >output 2>errors || status=$?
    assert_equal "$status $(cat output) $(cat errors)" "42 hello a b oops"
}

test_default_names_hold_the_pid_and_the_summary_goes_to_the_log() {
    # shellcheck disable=SC2016 # The inner shell expands this
    pid=$(objgrind run "${CACHES[@]}" --log-file=log -- sh -c 'echo $$')
    assert_equal "$(files)" "callgrind.out.$pid.code callgrind.out.$pid.data log objgrind.out.$pid"
    assert_contains log "objgrind report objgrind.out.$pid"
}

test_names_follow_the_pattern_in_the_starting_folder() {
    mkdir out elsewhere
    # shellcheck disable=SC2016 # The inner shell expands this
    pid=$(RANK='r 3' run_quietly '--objgrind-out-file=out/%q{RANK}-%p%%' -- sh -c 'cd elsewhere; echo $$')
    assert_equal "$(files)" "$(printf 'out/%s\n' "callgrind.out.r 3-$pid%".{code,data} "r 3-$pid%" |
        paste -sd' ')"
}

# KCachegrind opens, with a file, all those whose names begin with its name.
test_no_callgrind_name_is_a_prefix_of_another() {
    run_quietly --trace-children=yes -- sh -c '/bin/true; exec /bin/true'
    local all=(callgrind.out.*) file
    assert_equal "${#all[@]}" 8 "files for two processes of two programs each"
    for file in "${all[@]}"; do
        assert_equal "$(echo "$file"*)" "$file"
    done
}

test_an_earlier_file_with_the_same_pid_is_kept() {
    # shellcheck disable=SC2016 # The inner shell expands this
    pid=$(run_quietly -- sh -c 'echo earlier >objgrind.out.$$; echo $$')
    assert_equal "$(cat "objgrind.out.$pid")" earlier
    objgrind report --format=json "objgrind.out.$pid-2" >report.json
    assert_json report.json .complete
}

test_a_full_disk_is_reported_and_loses_no_earlier_file() {
    mkdir out
    unshare -rm mount -t tmpfs none out || skip "a small file system cannot be mounted here"
    # shellcheck disable=SC2016 # The inner shell expands these
    unshare -rm sh -c 'mount -t tmpfs -o size=64k none out && echo earlier >out/profile &&
        objgrind run -q --objgrind-out-file=out/profile "$@" -- true
        echo $(ls -A out) $(cat out/profile) >listing' sh "${CACHES[@]}" 2>errors
    assert_contains errors "No space left on device"
    assert_equal "$(cat listing)" "profile earlier"
}

test_another_machine_comes_from_hwloc_xml() {
    local machine=--machine=$SOURCE_DIR/tests/fixtures/caches.hwloc.xml
    compile walk.c
    objgrind run -q "$machine" --objgrind-out-file=profile -- ./walk 13 4096
    objgrind report --format=json profile >report.json
    assert_equal "$(caches)" "I1=32768,8,64 D1=49152,12,64 L2=1310720,20,64 LL=37486592,11,64"
    assert_equal "$(object_named area D1mr D2mr)" "130 13"
    sed 's/$/\r/' "${machine#*=}" >saved-on-windows.xml
    objgrind run -q --machine=saved-on-windows.xml --D1=16K,4,64 --L2=none --objgrind-out-file=profile -- true
    objgrind report --format=json profile >report.json
    assert_equal "$(caches)" "I1=32768,8,64 D1=16384,4,64 LL=37486592,11,64"
}

test_the_default_caches_are_those_that_the_kernel_reports() {
    local cpu index bytes ways line
    cpu=$(awk '/^Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status)
    local indexes=("/sys/devices/system/cpu/cpu$cpu/cache/index"*)
    [[ -r ${indexes[0]}/ways_of_associativity ]] || skip "sysfs describes no caches"
    ((${#indexes[@]} == 4)) || skip "this host does not have three levels"
    objgrind run -q -- true
    objgrind report --format=json >report.json
    local -A names=([1Instruction]=I1 [1Data]=D1 [2Unified]=L2 [3Unified]=LL)
    for index in "${indexes[@]}"; do
        bytes=$(numfmt --from=iec <"$index/size")
        ways=$(<"$index/ways_of_associativity") line=$(<"$index/coherency_line_size")
        assert_equal "$(values ".caches[] |
            select(.name == \"${names[$(<"$index/level")$(<"$index/type")]}\")" bytes ways line)" \
            "$((bytes - bytes % (ways * line))) $ways $line" "$index"
    done
}

run_tests "$@"
