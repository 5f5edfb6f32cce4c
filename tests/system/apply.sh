#!/bin/bash
# objgrind apply: from a profile, through a plan, to the kernel's account of the pages.
# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/lib.sh"

# Nothing goes to FAR unless it is pinned there. Both are node 0, which every host has.
write_memories() {
    [[ -r /proc/self/numa_maps ]] || skip "the kernel has no NUMA support"
    echo '<memories><memory name="NEAR" size="64G" load-latency="1" node="0" default="true"/>
        <memory name="FAR" size="64G" load-latency="2" node="0"/></memories>' >memories.xml
}

# plan_far SOURCE MARK [PLACE-OPTION...]: ./plan moves what the lines with MARK allocate.
plan_far() {
    local lines pins
    lines=$(grep -nF -- "$2" "$PROGRAMS/$1" | cut -d: -f1 | paste -sd'|')
    mapfile -t pins < <(jq -r --arg site "^$1:($lines)$" \
        '.objects[] | select(.site // "" | test($site)) | "--pin=\(.name)=FAR"' report.json)
    write_memories
    objgrind place profile --memories=memories.xml --plan=plan "${pins[@]}" "${@:3}" >/dev/null
}

plan_placed() {
    compile placed.c -pthread -Wno-use-after-free "$@"
    profile -- ./placed >/dev/null
    plan_far placed.c '/* by ' --pin=zeroed=FAR --pin=initialised=FAR
}

# with_policy POLICY: the blocks in ./out to which /proc/self/numa_maps gave it.
with_policy() {
    awk -v policy="$1" '$2 == policy { print $1 }' out | paste -sd' '
}

readonly C_BLOCKS="malloc calloc realloc aligned_alloc posix_memalign valloc wrapper mmap mremap \
zeroed initialised thread"

test_every_way_to_allocate_is_bound_and_the_kernel_agrees() {
    plan_placed
    objgrind apply plan -o applied.json -- ./placed >out
    assert_equal "$(with_policy prefer:0)" "$C_BLOCKS"
    assert_equal "$(with_policy default)" "unplanned unplanned_wrapper child"
    assert_json applied.json '.planned >= 11 and .matched == .planned and .pages == .pages_as_planned'
    # Each has 256 KiB that were written, and perhaps a page in which they begin or end.
    assert_json applied.json '[.objects[] | select(.bytes > 8)] | any and all(
        .pages >= 64 and .pages <= 66 and .pages_by_node == [.pages])'
}

test_a_forked_child_follows_the_plan_and_counts_only_its_own_pages() {
    compile placed.c -pthread -Wno-use-after-free
    objgrind run -q "${CACHES[@]}" --objgrind-out-file=profile.%p -- ./placed >/dev/null
    objgrind merge profile.[0-9]*[0-9] -o profile
    objgrind report --format=json profile >report.json
    plan_far placed.c '/* by child'
    objgrind apply plan -o applied.json -- ./placed >out
    assert_equal "$(with_policy prefer:0)" child
    assert_json applied.json '.pages >= 64 and .pages <= 65'
}

test_frames_are_followed_however_the_program_is_built_or_found() {
    local flags
    for flags in "-O0" "-no-pie -fno-pie" "-Wl,--build-id=none"; do
        # shellcheck disable=SC2086 # Several flags
        plan_placed $flags
        objgrind apply plan -- ./placed >out
        assert_equal "$(with_policy prefer:0)" "$C_BLOCKS" "with $flags"
    done
    # Moved and behind a launcher, its file cannot be read ahead of the run.
    plan_placed
    mv placed moved
    objgrind apply plan -- sh -c './moved; exit' >out
    assert_equal "$(with_policy prefer:0)" "$C_BLOCKS"
}

test_every_form_of_new_is_bound() {
    local flags
    for flags in -O2 -static-libstdc++; do
        compile placed_new.cc "$flags"
        profile -- ./placed_new >/dev/null
        plan_far placed_new.cc '// by '
        objgrind apply plan -- ./placed_new >out
        assert_equal "$(with_policy prefer:0)" "array aligned nothrow vector" "with $flags"
        assert_equal "$(with_policy default)" unplanned
        assert_contains out "threw bad_alloc"
    done
}

test_a_cxx_library_that_a_c_program_loads_is_followed() {
    compile placed_new.cc -shared -fPIC -Dmain=run_library
    compile loader.c
    profile -- ./loader ./placed_new _Z11run_libraryiPPc >/dev/null
    plan_far placed_new.cc '// by '
    objgrind apply plan -- ./loader ./placed_new _Z11run_libraryiPPc >out
    assert_equal "$(with_policy prefer:0)" "array aligned nothrow vector array aligned nothrow vector"
    assert_contains out "threw bad_alloc"
}

test_the_ranks_of_a_launcher_count_together() {
    need mpirun
    plan_placed
    objgrind apply plan -o applied.json -- mpirun -n 2 ./placed >out
    assert_json applied.json '.objects[] | select(.name == "plain") | .blocks == 2 and .pages >= 128'
}

test_another_preloaded_allocator_serves_the_rest() {
    local allocator
    plan_placed
    for allocator in libjemalloc.so.2 libtcmalloc_minimal.so.4 libmimalloc.so.2; do
        [[ -e /usr/lib/x86_64-linux-gnu/$allocator ]] || skip "$allocator is not installed"
        # shellcheck disable=SC2016 # For the inner shell
        objgrind apply plan -- sh -c 'LD_PRELOAD=$LD_PRELOAD:$0 ./placed' "$allocator" >out
        assert_equal "$(with_policy prefer:0)" "$C_BLOCKS" "with $allocator"
    done
}

test_blocks_stay_whole_under_threads_and_fork() {
    compile churn.c -pthread
    profile -- ./churn
    write_memories
    mapfile -t pins < <(jq -r '.objects[] | select(.kind == "heap") | "--pin=\(.name)=FAR"' report.json)
    objgrind place profile --memories=memories.xml --plan=plan "${pins[@]}" >/dev/null
    objgrind apply plan -o applied.json -- ./churn 10000
    assert_json applied.json '([.objects[].blocks] | add) > 20000'
}

test_a_missing_node_falls_back_and_says_so() {
    plan_placed
    objgrind apply plan --node=far=63 -- ./placed >out 2>said
    assert_equal "$(with_policy prefer:0)" ""
    assert_contains said "FAR is node 63, which is either missing"
    objgrind apply plan --node=FAR=63 -o applied.json -- ./placed >out
    assert_json applied.json '.missing_memories == ["FAR"] and .pages > 0 and .pages_as_planned == 0'
}

test_a_plan_for_another_build_is_refused() {
    plan_placed
    compile placed.c -pthread -O1 -Wno-use-after-free
    assert_fails 2 "another build of placed" objgrind apply plan -- ./placed
    assert_equal "$(cat failed.out)" "" "the program's output"
    assert_fails 2 "for another program" objgrind apply plan -- true
    compile walk.c -static
    assert_fails 2 "ran without the plan" objgrind apply plan -- ./walk
}

test_the_exit_status_and_signals_are_the_programs() {
    write_memories
    printf 'name,bytes,load_misses,pin\na,1,1,FAR\n' >objects.csv
    objgrind place --objects=objects.csv --memories=memories.xml --plan=plan >/dev/null
    assert_fails 7 "no context or address for 1" objgrind apply plan -- sh -c 'exit 7'
    objgrind apply plan -- sh -c 'touch began; exec sleep 60' &
    eventually test -e began
    kill -TERM $!
    local status=0
    wait $! || status=$?
    assert_equal "$status" 143
}

test_bad_requests_are_refused_before_the_program_runs() {
    local plan=$SOURCE_DIR/tests/fixtures/version1.plan
    assert_fails 2 "give one plan and a program" objgrind apply "$plan" touch ran
    assert_fails 2 "cannot run ./absent" objgrind apply "$plan" -- ./absent
    assert_fails 2 "not MEMORY=NODES" objgrind apply "$plan" --node=HBM=x -- touch ran
    assert_fails 2 "absent/report" objgrind apply "$plan" -o absent/report -- touch ran
    sed -e 's/name="u"/& period="4096"/' -e '12i <block offset="8"/>' "$plan" >bad
    assert_fails 2 "bad:12: offset" objgrind apply bad -- touch ran
    sed '12i <pages from="4096" memory="HBM"/>' "$plan" >bad
    assert_fails 2 "bad:12: from" objgrind apply bad -- touch ran
    [[ ! -e ran ]] || fail "the program ran"
}

# SLOW has no node, so the pages that the plan puts there show as unbound.
test_ranges_and_moves_are_carried_out() {
    write_memories
    echo '<memories><memory name="FAST" size="1280K" load-latency="100" node="0"/>
        <memory name="SLOW" size="1G" load-latency="200" default="true"/></memories>' >memories.xml
    compile phased.c -no-pie -fno-pie
    profile --L2=none --LL=128K,16,64 --detail=yes -- ./phased
    objgrind place profile --memories=memories.xml --pin=updated=SLOW --plan=plan >/dev/null
    objgrind apply plan -o applied.json -- ./phased show >out
    assert_equal "$(awk '$3 == "prefer:0" { print $1, $2 }' out | paste -sd,)" \
        "first left,second right,first left,second right"
    assert_json applied.json '.objects[] | select(.name == "right") | .moves == 3'

    objgrind place profile --memories=memories.xml --split --migrate=no --plan=plan >/dev/null
    objgrind apply plan -- ./phased show >out
    assert_equal "$(with_policy prefer:0)" hot
    assert_equal "$(with_policy default)" cold
    assert_contains out "hot prefer:0 anon=64 "
}

# Run under the plan, the program tells its own addresses, whose sets must all differ.
test_advised_shifts_part_the_arrays() {
    compile lockstep.c
    objgrind advise "${CACHES[@]}" --plan=plan -o advice.json -- ./lockstep 1 >/dev/null
    assert_json advice.json '.shifted_objects >= 1'
    ./lockstep 1 show >native
    objgrind apply plan -- ./lockstep 1 show >out
    assert_equal "$(grep ^set native | sort -u | wc -l)" 1 "sets without the plan"
    assert_equal "$(grep ^set out | sort -u | wc -l)" 16 "sets with the plan"
    assert_equal "$(grep ^sum out)" "$(grep ^sum native)"
}

run_tests "$@"
