#!/bin/bash
# Traces, and `objgrind replay`.
# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/lib.sh"

# record [OPTIONS] -- PROGRAM...: as `profile`, and the trace is ./trace.
record() {
    profile --trace=yes "$@"
    mv objgrind.trace.profile trace
}

# assert_replays TRACE PROFILE [OPTIONS]
assert_replays() {
    objgrind replay "$1" --objgrind-out-file=again "${@:3}" >summary
    cmp "$2" again
}

# replayed [OPTIONS]: the report of ./trace goes to ./report.json.
replayed() {
    objgrind replay trace --objgrind-out-file=again -o report.json "$@"
}

test_a_replay_equals_its_run_when_program_and_sources_are_gone() {
    cp "$PROGRAMS"/advice/{product.c,size.h} .
    gcc -g -O2 -DN=64 product.c -o product
    objcopy --only-keep-debug product product.debug
    objcopy --strip-debug --add-gnu-debuglink=product.debug product
    record --detail=yes -- ./product
    assert_equal "$(object_named b type)" "double[64][64]"
    rm product product.debug product.c size.h
    assert_replays trace profile
    cmp callgrind.out.profile.data callgrind.out.again.data
    compile walk.c -o product
    assert_replays trace profile
}

test_a_replay_equals_its_run_when_split_debug_files_are_gone() {
    gcc -g -gsplit-dwarf -O2 -DN=64 -c "$PROGRAMS/advice/product.c"
    gcc product.o -o product
    record -- ./product
    assert_equal "$(object_named b type)" "double[64][64]"
    rm product product.dwo
    assert_replays trace profile
}

test_requests_pools_and_threads_are_kept() {
    compile pools.c
    record --toggle-collect=main -- ./pools
    assert_replays trace profile
    compile loops/parallel.c -fopenmp
    OMP_NUM_THREADS=3 OMP_WAIT_POLICY=passive record -- ./parallel
    assert_replays trace profile
}

test_other_caches_give_what_a_run_with_them_gives() {
    compile advice/mvt.c
    record -- ./mvt
    local other=("--D1=48K,12,64" "--L2=none" --detail=yes) options
    replayed "${other[@]}"
    options=$(jq -c '[.caches, .totals.Dr, .objects[0]]' report.json)
    profile "${other[@]}" --detail=yes -- ./mvt
    assert_equal "$options" "$(jq -c '[.caches, .totals.Dr, .objects[0]]' report.json)"
    assert_json report.json '[.caches[].bytes / 1024] == [32, 48, 2048]'
}

test_each_process_has_a_trace_but_a_child_that_only_execs() {
    objgrind run -q "${CACHES[@]}" --trace=yes -- bash -c '(x=1); /bin/true; exec /bin/true'
    local trace traces=(objgrind.trace.*) profiles=(objgrind.out.*)
    assert_equal "${#profiles[@]} ${#traces[@]}" "3 2"
    for trace in "${traces[@]}"; do
        assert_replays "$trace" "objgrind.out.${trace##*.}"
    done
    assert_equal "$(find . -name '*.part')" ""
}

test_a_killed_program_leaves_a_whole_trace() {
    mkfifo started
    objgrind run -q "${CACHES[@]}" --trace=yes --objgrind-out-file=profile -- \
        bash -c 'echo >started; while :; do :; done' &
    read -r <started
    sleep 0.2
    kill -KILL $!
    eventually test -e objgrind.trace.profile
    assert_replays objgrind.trace.profile profile
    objgrind report --format=json again >report.json
    assert_json report.json '.complete | not'
}

test_a_signal_to_the_command_ends_its_program_and_leaves_no_trace_behind() {
    mkfifo started
    objgrind curve -o curves.json -- bash -c 'echo >started; while :; do :; done' 2>log &
    read -r <started
    kill -TERM $!
    wait $!
    assert_contains log "bash ended with signal 15"
    assert_json curves.json '.accesses > 0'
    assert_equal "$(find . -name '.objgrind.*')" ""
}

test_a_full_disk_costs_the_trace_but_not_the_profile() {
    compile advice/sound.c -DN=1000 -DSTEPS=3
    (ulimit -f 10000 && profile --trace=yes -- ./sound chase)
    assert_contains log "the trace is lost: cannot write objgrind.trace.profile: File too large"
    assert_json report.json .complete
    assert_equal "$(find . -name '*objgrind.trace*')" ""
}

test_a_cut_or_damaged_trace_is_refused() {
    local whole=$SOURCE_DIR/tests/fixtures/version1.trace bytes offset
    bytes=$(stat -c %s "$whole")
    for offset in 16 17 30 400 $((bytes / 2)) $((bytes - 1)); do
        head -c "$offset" "$whole" >short
        assert_fails 2 "short is cut short at byte $offset" objgrind replay short
    done
    for offset in 17 26 60 400 $((bytes / 2)) $((bytes - 1)); do
        { head -c "$offset" "$whole" && printf '~' && tail -c +$((offset + 2)) "$whole"; } >damaged
        assert_fails 2 "damaged is damaged in the block at byte" objgrind replay damaged
    done
    sed '1s/1$/2/' "$whole" >later
    assert_fails 2 "version 2, which needs a later objgrind" objgrind replay later
    assert_fails 2 "is not a trace" objgrind advise "$SOURCE_DIR/tests/fixtures/version1.profile"
    assert_fails 2 "this folder has no trace" objgrind replay
    assert_fails 2 "./absent left no trace" objgrind advise -- ./absent
    assert_equal "$(find . -name '*objgrind.*')" ""
}

test_damage_behind_sound_checksums_is_refused_or_borne() {
    gcc -O2 "$PROGRAMS/damage.c" -lzstd -o damage
    compile pools.c -static
    record --values=yes -- ./pools
    local seed status statuses=() commands=(advise curve "replay --detail=yes")
    for ((seed = 0; seed < ${DAMAGE_ROUNDS:-24}; seed++)); do
        ./damage $seed <trace >damaged
        status=0
        # shellcheck disable=SC2086 # a command and its option
        timeout 60 objgrind ${commands[seed % 3]} damaged >output 2>&1 || status=$?
        statuses[status]=$seed
    done
    assert_equal "${!statuses[*]}" "0 2" "the exit statuses, of seeds ${statuses[*]}"
}

# It is of tests/programs/columns.c. Every release must give these numbers for it.
test_the_first_version_of_the_format_still_opens() {
    cp "$SOURCE_DIR/tests/fixtures/version1.trace" trace
    replayed
    assert_equal "$(object_named table type Dr D1mr D1conf)" "double[256][128] 32768 32768 28672"
    assert_equal "$(jq -r '.loops[0] | .site + " " + .function' report.json)" "columns.c:8 _start"
}

test_stated_changes_give_the_misses_of_arithmetic() {
    cp "$SOURCE_DIR/tests/fixtures/version1.trace" trace
    replayed --pad=table:64
    assert_equal "$(object_named table type site bytes Dr D1mr D1conf)" \
        "double[256][128] columns.c:2 $((256 * 136 * 8)) 32768 4096 0"
    # Each row now begins in the middle of a line, and so has one line more.
    replayed --pad=columns.c:2:64/1K --shift=table:32
    assert_equal "$(object_named table D1cold)" $((256 * 17))

    assert_fails 2 "no object is called tabel" replayed --pad=tabel:64
    assert_fails 2 "give OBJECT:BYTES" replayed --shift=table
    assert_fails 2 "over 4 GiB" replayed --pad=table:1G
    assert_fails 2 "is an input" objgrind replay trace -o trace
    assert_fails 2 "is a trace" objgrind replay trace --objgrind-out-file=trace
}

test_a_padded_heap_block_keeps_its_name() {
    compile advice/product.c -DN=128
    record -- ./product
    local reads before
    read -r reads before < <(object_named b Dr D1mr)
    replayed --pad=b:64
    assert_equal "$(object_named b Dr bytes)" "$reads $((128 * 136 * 8))"
    assert_between "$(count b D1mr)" 1 $((before / 3))
}

test_the_dump_is_what_lackey_prints() {
    gcc -g -O1 -static -nostdlib "$PROGRAMS/columns.c" -o columns
    "$VALGRIND" --tool=lackey --trace-mem=yes ./columns 2>&1 | grep -v '^==' >expected
    objgrind replay --dump=text -- ./columns | grep -v '^#' >dumped
    cmp expected dumped
    objgrind replay --dump=dinero -o din -- ./columns
    assert_equal "$(grep -c '^r [0-9a-f]\{8\} 8$' din)" 32768
}

run_tests "$@"
