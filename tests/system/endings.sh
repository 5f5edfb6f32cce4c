#!/bin/bash
# However a program ends or jumps, its data are kept. lib.sh checks that no process is left.
# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/lib.sh"

# reads PROFILE: whether it is complete, and the reads of endings.c's two arrays.
reads() {
    objgrind report --format=json "$1" | jq -r '. as $report | [.complete, (("first", "second") as
        $name | [$report.objects[] | select(.name == $name).events.Dr] | add // 0)] | join(" ")'
}

# The same for every profile in the folder, sorted.
all_reads() {
    local file
    for file in objgrind.out.*; do
        reads "$file"
    done | sort | paste -sd,
}

# assert_ending STATUS READS [OPTIONS] -- ENDING...
assert_ending() {
    local status=0
    [[ -x endings ]] || compile endings.c
    rm -f objgrind.out.*
    (ulimit -c 0 && exec objgrind run -q "${CACHES[@]}" "${@:3}") || status=$?
    assert_equal "$status" "$1" "exit status of ${*:3}"
    assert_equal "$(all_reads)" "$2" "reads of ${*:3}"
}

# start ENDING: runs it as a job of its own, until it waits for input on descriptor 3.
start() {
    compile endings.c
    mkfifo input
    set -m
    # Tests that run in the background would hand down an ignored SIGINT.
    env --default-signal=INT objgrind run -q "${CACHES[@]}" -- ./endings "$1" \
        <input >output 2>errors &
    set +m
    program=$!
    exec 3>input
    eventually test -s output
}

assert_exits() {
    local status=0
    wait "$program" || status=$?
    assert_equal "$status" "$1" "exit status"
}

has_profile() {
    compgen -G 'objgrind.out.*' >/dev/null
}

test_exit_without_clean_up() {
    assert_ending 7 "true 1000 0" -- ./endings _exit
}

test_crashes() {
    assert_ending 139 "true 1000 0" -- ./endings crash
    assert_ending 134 "true 1000 0" -- ./endings abort
}

test_closing_every_descriptor() {
    assert_ending 0 "true 1000 1000" -- ./endings close
    assert_ending 0 "true 1000 1000" -- ./endings close-each
}

test_a_forked_child_counts_its_own_work() {
    assert_ending 0 "true 0 1000,true 1000 0" -- ./endings fork
}

test_exec_keeps_what_came_before() {
    assert_ending 7 "true 1000 0" -- ./endings exec ./endings _exit
    assert_ending 0 "true 1000 1000" -- ./endings exec ./missing
}

test_trace_children_gives_each_program_of_a_pid_its_own_files() {
    assert_ending 0 "true 1000 0,true 1000 1000" --trace-children=yes -- ./endings exec ./endings
}

test_resuming_from_a_fault_changes_no_result() {
    assert_ending 0 "true 1000 0" -- ./endings resume >output
    assert_equal "$(cat output)" "70 345"
}

test_ctrl_c() {
    start wait
    kill -INT -- "-$program"
    # A shell whose job dies of SIGINT would stop too.
    trap : INT
    assert_exits 130
    assert_equal "$(all_reads)" "true 1000 0"
}

test_sigkill_leaves_a_profile_marked_incomplete() {
    start work-wait-work
    kill -KILL -- "-$program"
    assert_exits 137
    eventually has_profile
    read -r complete first second <<<"$(all_reads)"
    assert_equal "$complete $first" "false 1000"
    assert_between "$second" 4000000 5000000
}

test_a_killed_engine_is_reported_and_the_program_finishes() {
    start work-wait-work
    local process engines=0
    for process in $(processes_of_test); do
        if [[ $(tr '\0' ' ' <"/proc/$process/cmdline") == "objgrind engine "* ]]; then
            kill -KILL "$process"
            engines=$((engines + 1))
        fi
    done
    assert_equal "$engines" 1 engines
    echo >&3
    assert_exits 0
    assert_contains output finished
    assert_contains errors "the engine has died"
    ! has_profile || fail "there is a profile"
}

# assert_sane_after WAY: see jumps.cc. A call of `landed` writes 100 times.
assert_sane_after() {
    profile -- ./jumps "$1"
    tables profile
    local count writes whole left
    assert_equal "$(calls round_trip landed calls Dw)" "100 10000" "$1: landed"
    assert_equal "$(calls '.*' landed calls)" "${2:-100}" "$1: landed, from anywhere"
    read -r count whole <<<"$(calls main round_trip calls Dw)"
    assert_equal "$count" 100 "$1: round_trip"
    read -r count left <<<"$(calls round_trip descend calls Dw)"
    assert_equal "$count" 100 "$1: descend"
    writes=$(jq .totals.Dw report.json)
    assert_between "$whole" $((left + 10000)) "$writes" "$1: round_trip's writes"
}

test_the_call_graph_survives_longjmp_and_exceptions() {
    compile jumps.cc -fno-reorder-blocks-and-partition
    assert_sane_after longjmp
    assert_sane_after exception
}

test_the_call_graph_survives_signal_stacks() {
    compile jumps.cc -fno-reorder-blocks-and-partition
    assert_sane_after signal
    assert_sane_after signal-stack
    assert_sane_after signal-longjmp
}

test_the_call_graph_survives_coroutines() {
    compile jumps.cc -fno-reorder-blocks-and-partition
    assert_sane_after coroutine 200
    assert_equal "$(calls generate landed calls Dw)" "100 10000"
}

test_mpi_ranks_write_their_own_files_which_merge() {
    need mpicc.mpich
    TEST_CC=mpicc.mpich compile ranks.c
    UCX_TLS=self,posix mpirun.mpich -launcher fork -hosts localhost -n 2 \
        objgrind run -q "${CACHES[@]}" -- ./ranks >output
    assert_equal "$(tail -1 output)" 1
    objgrind merge objgrind.out.* -o job
    objgrind report --format=json job >report.json
    assert_json report.json '.ranks == 2'
    assert_equal "$(object_at ranks.c 'the slab' Dr bytes)" "3000 128000"
    assert_equal "$(values ".spread[] | select(.measure == \"Dr\" and
        .object == \"$(object_at ranks.c 'the slab' name)\")" min mean max)" "1000 1500 2000"
}

test_avx512_is_explained() {
    compile avx512.c
    assert_fails 132 "wide_kernel, in $PWD/avx512, uses AVX-512" objgrind run -q -- ./avx512
    assert_contains failed.err -march=x86-64-v3
}

run_tests "$@"
