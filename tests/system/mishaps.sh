#!/bin/bash
# Whatever goes wrong: nothing hangs, nothing partial passes for whole, and no earlier file is lost.
# endings.sh has the ways in which a program with one thread may end.
# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/lib.sh"

FIXTURES=$SOURCE_DIR/tests/fixtures
SEEDS=$SOURCE_DIR/tests/fuzz/seeds

# Each command that writes, over an earlier file. Only a frames file may be stored over.
WRITERS=(
    {report,conflicts,split,threads,branches,values,annotate,export,merge}" profile -o out/kept"
    "report profile --format=html -o out/kept"
    "diff profile profile -o out/kept"
    "validate profile sampled -o out/kept"
    {advise,curve,order,"replay --dump=text"}" trace -o out/kept"
    "replay trace --objgrind-out-file=out/kept"
    "advise trace --plan=out/kept"
    "order trace --script=out/kept"
    "place profile --memories=scenario1 --"{output,plan}"=out/kept"
    "import samples --objgrind-out-file=out/kept"
    "xfor loops -o out/kept"
    "monitor --events=events --store=out/frames"
    "monitor frames -o out/kept"
    "plot objects profile --save=out/kept"
)
# These need shared memory, which `ulimit -f` refuses.
RUNNERS=(
    "monitor --store=out/frames -- true"
    "apply plan -o out/kept -- ./program"
)
! command -v gnuplot >/dev/null || RUNNERS+=("plot objects profile --format=svg -o out/kept")

copy_inputs() {
    local kind
    for kind in profile trace frames; do
        cp "$FIXTURES/release-0.1.$kind" $kind
    done
    cp "$SEEDS/profile/sampled" .
    cp "$SEEDS/perf-text/samples" .
    cp "$SEEDS/xfor/nest" loops
    cp "$SEEDS/events/plain" events
    cp /bin/true program
    echo '<plan version="1"><memories><memory name="A" size="1G" load-latency="1" node="0"/></memories></plan>' >plan
    mkdir out
}

put_earlier_files() {
    echo earlier >out/kept
    cp frames out
}

# assert_unchanged COMMAND
assert_unchanged() {
    { [[ $(<out/kept) == earlier ]] && cmp frames out/frames; } || fail "$1 has changed an earlier file"
    assert_equal "$(ls -A -I filling out)" $'frames\nkept' "the files after $1"
}

# assert_refusals TEXT LIMIT COMMAND...: under `ulimit -f LIMIT`, each fails and leaves out/ alone.
assert_refusals() {
    local command status errors
    for command in "${@:3}"; do
        status=0
        # shellcheck disable=SC2086 # a command and its options
        errors=$(ulimit -f "$2" && objgrind $command 2>&1 >/dev/null) || status=$?
        [[ $status == 2 && $errors =~ cannot\ write.*out/.*($1|is\ the\ disk\ full) ]] ||
            fail "$command: status $status, and: $errors"
        assert_unchanged "$command"
    done
}

# on_small_disk FUNCTION: calls it with out/ on a disk of 64 KiB, which holds the earlier files.
on_small_disk() {
    copy_inputs
    unshare -rm mount -t tmpfs none out || skip "a small file system cannot be mounted here"
    # shellcheck disable=SC2016 # The inner shell expands this
    unshare -rm bash -euc "$(declare -f && declare -p WRITERS RUNNERS CACHES)"'
        mount -t tmpfs -o size=64k none out && put_earlier_files && "$0"' "$1"
}

can_sample() {
    objgrind sample --source=timer --objgrind-out-file=probe -- true 2>/dev/null
}

fill_and_write() {
    ! head -c 1M /dev/zero >out/filling 2>/dev/null || fail "the disk is not small"
    if can_sample; then RUNNERS+=("sample --source=timer --objgrind-out-file=out/kept -- true"); fi
    assert_refusals "No space left" unlimited "${WRITERS[@]}" "${RUNNERS[@]}" \
        "run -q --trace=yes --objgrind-out-file=out/kept -- true"
    # The folder and the hidden file fit, but not a byte in it.
    XDG_CONFIG_HOME=$PWD/out assert_fails 2 "No space left" objgrind calibrate
    assert_equal "$(ls -A out/objgrind)" "" "what calibrate has left"
}

test_a_full_disk() {
    on_small_disk fill_and_write
}

test_a_limit_on_file_size_is_a_full_disk() {
    copy_inputs
    put_earlier_files
    assert_refusals "File too large" 0 "${WRITERS[@]}"
}

protect_and_write() {
    mount -o remount,ro,bind out
    # A run is refused before its program starts.
    assert_refusals Read-only unlimited "${WRITERS[@]}" "${RUNNERS[@]}" \
        {"run -q",sample}" --objgrind-out-file=out/kept -- touch ran" \
        {sample,advise,curve,threads}" -o out/kept -- touch ran" "calibrate --save=no -o out/kept"
    XDG_CONFIG_HOME=$PWD/out assert_fails 2 "cannot write" objgrind calibrate
    [[ ! -e ran ]] || fail "a program has run"
}

test_a_read_only_folder() {
    on_small_disk protect_and_write
}

fill_while_storing() {
    awk 'BEGIN { print "tap,time"; for (i = 0; i < 5000; i++) print "A," i }' >events
    assert_refusals "No space left" unlimited "monitor --events=events --frame=1 --store=out/frames"
    assert_fails 2 "cannot write" objgrind monitor --events=events --frame=1 --store=out/new \
        --assert='t(A[i]) >= 0'
    ! objgrind monitor out/new -o cut.json || fail "the rule holds"
    assert_json cut.json '.assertions[0].verdict == "undecided"'
}

test_frames_that_fill_the_disk_replace_none_and_decide_nothing() {
    on_small_disk fill_while_storing
}

test_no_output_replaces_what_took_a_run_or_a_build() {
    copy_inputs
    local command earlier
    for earlier in "$FIXTURES"/release-0.1.{profile,trace,frames} /bin/true; do
        cp "$earlier" out/kept
        for command in "${WRITERS[@]}" "${RUNNERS[@]}" \
            {"run -q",sample}" --objgrind-out-file=out/kept -- touch ran" "calibrate -o out/kept"; do
            [[ $command == *out/frames* || $command == *--save* ]] && continue
            [[ $earlier == *.profile && $command =~ ^merge|out-file ]] && continue
            # shellcheck disable=SC2086 # a command and its options
            objgrind $command >said 2>&1 && fail "$command has succeeded over $earlier"
            assert_contains said "and would be replaced"
            cmp "$earlier" out/kept
        done
    done
    [[ ! -e ran ]] || fail "a program has run"
}

test_a_program_that_cannot_start_replaces_no_file() {
    copy_inputs
    put_earlier_files
    local command
    for command in {run,sample,replay}" --objgrind-out-file=out/kept" "advise --plan=out/kept" \
        "monitor --store=out/frames"; do
        # shellcheck disable=SC2086 # a command and its option
        ! objgrind $command -- ./absent 2>errors || fail "$command has succeeded"
        assert_unchanged "$command"
    done
}

# start THREADS COMMAND...: runs waiting.c under it, until that waits for input on descriptor 3.
start() {
    [[ -x waiting ]] || compile waiting.c -pthread
    rm -f input output
    mkfifo input
    objgrind "${@:2}" -- ./waiting "$1" <input >output 2>errors &
    job=$!
    exec 3>input
    eventually test -s output
    program=$(<output)
}

# finish STATUS: lets the program go on, if it is still there.
finish() {
    local status=0
    exec 3>&-
    wait "$job" || status=$?
    assert_equal "$status" "$1" "exit status"
}

kill_engine() {
    local process
    for process in $(processes_of_test); do
        if [[ $(tr '\0' ' ' <"/proc/$process/cmdline") == "objgrind engine "* ]]; then
            kill -KILL "$process"
            return
        fi
    done
    fail "there is no engine"
}

test_a_killed_threaded_program_leaves_files_marked_incomplete() {
    start 3 run -q "${CACHES[@]}" --trace=yes --objgrind-out-file=profile
    kill -KILL "$program"
    finish 137
    eventually test -e objgrind.trace.profile
    objgrind report --format=json profile >report.json
    assert_json report.json '.complete == false'
    assert_between "$(count early Dr)" 500000 1500000
    objgrind replay objgrind.trace.profile --objgrind-out-file=replayed >/dev/null
    cmp profile replayed
}

test_a_killed_engine_stops_no_thread_and_replaces_no_file() {
    echo earlier | tee profile >objgrind.trace.profile
    start 3 run -q "${CACHES[@]}" --trace=yes --objgrind-out-file=profile
    kill_engine
    finish 0
    assert_contains output finished
    assert_contains errors "the engine has died"
    assert_equal "$(cat profile objgrind.trace.profile)" $'earlier\nearlier'
    assert_fails 2 "is cut short" objgrind replay .objgrind.trace.profile.*.part
}

test_a_command_that_records_for_itself_tells_of_a_kill() {
    start 3 replay "${CACHES[@]}" -o report.json
    kill_engine
    finish 2
    assert_contains errors "left no trace"
    assert_equal "$(find . -name '*objgrind*' -o -name report.json)" ""

    start 3 replay "${CACHES[@]}" -o report.json
    kill -KILL "$program"
    finish 0
    assert_contains errors "ended with signal 9"
    assert_json report.json '.complete == false'
    assert_equal "$(find . -name '.objgrind*')" ""
}

test_a_killed_program_is_told_by_sample_and_monitor() {
    start 3 monitor --store=frames
    kill -KILL "$program"
    finish 137
    objgrind monitor frames >/dev/null
    can_sample || skip "the kernel allows no sampling"
    start 3 sample --source=page-faults --objgrind-out-file=profile
    kill -KILL "$program"
    finish 137
    objgrind report --format=json profile >report.json
    assert_json report.json '.complete == false and .totals.Samples > 0'
}

rebuild() {
    compile waiting.c -pthread -DEARLY=other -O1
}

test_a_program_that_is_rebuilt_or_deleted_keeps_its_names() {
    local change
    for change in rebuild "rm waiting"; do
        compile waiting.c -pthread
        start 2 run -q "${CACHES[@]}" --trace=yes --objgrind-out-file=profile
        $change
        finish 0
        objgrind report --format=json profile >report.json
        assert_equal "$(count early Dr) $(count late Dr)" "1000000 1000000" "after $change"
        objgrind replay objgrind.trace.profile --objgrind-out-file=replayed >/dev/null
        cmp profile replayed
    done
}

test_a_sampled_program_that_is_rebuilt_takes_no_name_from_the_new_one() {
    can_sample || skip "the kernel allows no sampling"
    start 2 sample --source=page-faults --objgrind-out-file=profile
    rebuild
    finish 0
    objgrind report --format=json profile >report.json
    assert_json report.json '.complete and all(.objects[]; .name != "other")'
}

test_two_runs_in_one_folder() {
    compile waiting.c -pthread
    start 1 run -q "${CACHES[@]}" --trace=yes --objgrind-out-file=profile
    profile --trace=yes -- ./waiting 2 >/dev/null
    assert_equal "$(count early Dr)" 1000000
    finish 0
    # The later one's files replace all of the earlier one's.
    objgrind replay objgrind.trace.profile --objgrind-out-file=replayed --format=json >report.json
    assert_equal "$(count early Dr)" 500000
    cmp profile replayed
    cmp callgrind.out.{profile,replayed}.data
    assert_equal "$(find . -name '.?*')" ""
}

test_two_monitors_never_mix_their_frames() {
    start 1 monitor --store=frames --assert='t(A[i]) > 1'
    objgrind monitor --store=frames --events="$SEEDS/events/plain" --assert='t(A[i]) >= 0' >/dev/null
    finish 1
    objgrind monitor frames -o report.json
    assert_json report.json '[.assertions[] | .text, .checked] == ["t(A[i]) >= 0", 2]'
}

test_a_pid_that_recurs_replaces_no_frames() {
    # shellcheck disable=SC2016 # The inner shell expands these
    pid=$(sh -c 'cp "$0" objgrind.frames.$$; echo $$; exec objgrind monitor -o report -- true' \
        "$FIXTURES/version1.frames")
    cmp "$FIXTURES/version1.frames" "objgrind.frames.$pid"
    objgrind monitor "objgrind.frames.$pid-2" >/dev/null
}

run_tests "$@"
