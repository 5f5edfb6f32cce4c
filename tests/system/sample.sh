#!/bin/bash
# objgrind sample, import and validate.
# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/lib.sh"

PEBS=$SOURCE_DIR/../shared/data/quipper-pebs-ldlat-skx
FIELDS=(--header --show-{mmap,task,lost}-events -F "pid,tid,time,ip,addr,data_src,weight")

need_sampling() {
    objgrind sample --source=timer --objgrind-out-file=probe -- true 2>probe.err ||
        { grep -q 'the kernel refused' probe.err && skip "$(cat probe.err)"; } || fail "$(cat probe.err)"
}

# sample [OPTIONS] -- PROGRAM...: writes ./sampled, its report to ./report.json, and ./log.
sample() {
    need_sampling
    objgrind sample --objgrind-out-file=sampled "$@" 2>log || fail "$(cat log)"
    objgrind report --format=json sampled >report.json
}

# import FILE [OPTIONS]: as sample.
import() {
    objgrind import --objgrind-out-file=sampled "$@" >log 2>&1 || fail "$(cat log)"
    objgrind report --format=json sampled >report.json
}

faults() {
    compile sampled/pages.c -pthread
    sample --source=page-faults -- ./pages "$1"
}

# perf_faults [OPTIONS]: perf's own recording of ./pages.
perf_faults() {
    need perf
    need_sampling
    compile sampled/pages.c -pthread
    perf record -q -N --no-bpf-event -e page-faults:u -c 1 -d "$@" ./pages kinds
}

# assert_leads OBJECT PERCENT: it has that much of the samples, at least.
assert_leads() {
    assert_between $((100 * $(count "$1" Samples) / $(jq .totals.Samples report.json))) "$2" 100 "share of $1"
}

need_pmu() {
    need perf
    perf stat -x, -e instructions true 2>&1 | grep -q '^[0-9]' || skip "\`perf stat -e instructions true\` shows no PMU"
}

need_pebs_file() {
    [[ -r $PEBS.perf.data ]] || skip "the public PEBS recording is not here"
}

test_page_faults_fall_on_each_kind_of_object_and_on_the_loop() {
    faults kinds
    assert_equal "$(object_named first kind Samples bytes)" "heap 300 $((20000 * 4096))"
    assert_equal "$(object_named second kind Samples)" "heap 200"
    assert_equal "$(object_named mapped kind Samples)" "mapping 70"
    assert_equal "$(object_named table kind Samples)" "static 49"
    assert_equal "$(loop_at sampled/pages.c 'touch loop' Samples)" 619
    assert_json report.json '.source == "page-faults" and .lost == 0 and
        ([.objects[].events.Samples] | add) == .totals.Samples'
}

test_threads_have_their_blocks_and_stacks() {
    faults threads
    assert_equal "$(object_named own Samples blocks)" "400 4"
    assert_between "$(count '(stack of thread 2)' Samples)" 59 64
}

test_a_child_keeps_what_it_inherits_and_is_followed_through_exec() {
    faults children
    assert_equal "$(object_named inherited Samples blocks bytes)" "150 1 $((20000 * 4096))"
    assert_equal "$(object_named first Samples)" 300
    assert_json report.json '.loops[] | select(.function == "touch") | .objects[] |
        select(.name == "scratch") | .events.Samples == 30'
}

test_the_runs_of_a_script_share_their_objects() {
    compile sampled/pages.c -pthread
    sample --source=page-faults -- sh -c './pages kinds; ./pages kinds; ./pages kinds'
    assert_equal "$(object_named first Samples blocks bytes)" "900 3 $((20000 * 4096))"
    assert_equal "$(count table Samples)" 147
}

test_lost_samples_are_counted() {
    faults overflow
    local lost
    lost=$(jq .lost report.json)
    assert_between "$lost" 5000 20000
    assert_between $((lost + $(count flood Samples))) 20000 20020
    assert_contains log "--period"
}

test_no_allocation_is_dropped_when_the_log_fills() {
    faults churn
    assert_equal "$(object_named odd blocks bytes) $(object_named even blocks bytes)" "100000 24 100000 2000"
    assert_json report.json 'all(.objects[]; .name | test("heap-log") | not)'
}

test_objects_are_named_as_a_simulation_names_them() {
    local level own='[.objects[] | select(.kind == "heap" and .bytes > 100000) | [.name, .type, .site, .bytes]] | sort'
    for level in -O0 -O2; do
        compile sampled/containers.cc "$level"
        profile -- ./containers
        jq "$own" report.json >simulated.json
        assert_json simulated.json 'length == 3'
        sample --source=page-faults -- ./containers
        assert_equal "$(jq "$own" report.json)" "$(cat simulated.json)"
    done
}

test_the_timer_finds_the_array_that_stalls_and_says_what_it_measures() {
    compile sampled/stalls.c
    sample --source=timer --period=200000 -- ./stalls gather >output
    assert_equal "$(cat output)" "$(./stalls gather)"
    assert_leads cells 60
    assert_json report.json ".source == \"timer\" and .loops[0].site == \"$(site_of sampled/stalls.c 'gather loop')\""
    objgrind report sampled >report.txt
    local file
    for file in log report.txt callgrind.out.sampled.{code,data}; do
        assert_contains "$file" "samples of time, not of cache misses"
    done
    assert_contains callgrind.out.sampled.data "totals: $(jq .totals.Samples report.json)"
}

test_the_timer_follows_a_pointer_chase() {
    compile sampled/stalls.c
    sample --source=timer --period=200000 -- ./stalls chase 2000000
    assert_leads nodes 60
}

test_hardware_samples_find_the_array_that_misses() {
    local devices=/sys/bus/event_source/devices
    need_pmu
    [[ -e $devices/ibs_op ]] || compgen -G "$devices/cpu*/events/mem-loads" || skip "there is no PEBS or IBS"
    objgrind sample -- true 2>probe.err || skip "$(cat probe.err)"
    compile sampled/stalls.c
    sample -- ./stalls gather 50000000
    assert_json report.json '.objects[0].name == "cells" and .totals.Latency > 0'
}

test_the_counted_instructions_are_the_simulated_ones() {
    need_pmu
    compile sampled/stalls.c
    sample --source=timer -- ./stalls gather 2000000
    profile -- ./stalls gather 2000000
    objgrind validate profile sampled --format=json >validation.json
    assert_json validation.json '.totals[0].ratio | . > 0.95 and . < 1.05'
}

test_the_program_keeps_its_input_output_and_exit_status() {
    need_sampling
    assert_equal "$(echo text | objgrind sample --source=timer -- cat)" text
    assert_fails 7 "objgrind report" objgrind sample --source=timer -- sh -c 'exit 7'
    # shellcheck disable=SC2016
    assert_fails 137 "objgrind report" objgrind sample --source=timer -- sh -c 'kill -KILL $$'
    assert_fails 2 "cannot run ./absent" objgrind sample --source=timer -- ./absent
    assert_fails 2 "after \`--\`" objgrind sample true
    assert_fails 2 "--period must be" objgrind sample --source=timer --period=5 -- touch ran
    assert_fails 2 "cannot" objgrind sample --objgrind-out-file=no/folder -- touch ran
    [[ ! -e ran ]] || fail "the program ran"
}

test_a_static_program_keeps_its_statics_and_is_told_of_its_heap() {
    compile sampled/pages.c -pthread -static
    sample --source=page-faults -- ./pages kinds
    assert_equal "$(count table Samples)" 49
    assert_contains log "linked statically"
}

test_a_real_pebs_file_gives_the_samples_that_perf_prints() {
    need_pebs_file
    local listed='.samples[] | "\(.pid)/\(.tid) \(.time / 1000 | floor) \(.address) \(.data_src) \(.weight) \(.ip)"'
    local wanted file
    wanted=$(awk '{ gsub(/[.:]/, "", $2); print $1, $2, "0x" $3, "0x" $4, $(NF - 1), "0x" $NF }' "$PEBS.expected.txt")
    for file in "$PEBS.perf.data" "$PEBS.expected.txt"; do
        assert_equal "$(objgrind import --list --format=json "$file" | jq -r "$listed")" "$wanted"
    done
    import "$PEBS.perf.data"
    assert_json report.json '.source == "pebs" and .totals == {Samples: 14, Latency: 1725} and
        [.levels[].loads] == [4, 6, 4, 0]'
    assert_equal "$(count '(kernel)' Samples)" "$(grep -c ': ffff' "$PEBS.expected.txt")"
    import "$PEBS.perf.data" --pid=17575
    assert_json report.json '.totals == {Samples: 3, Latency: 279}'
}

test_each_form_of_a_perf_recording_gives_the_same_counts() {
    perf_faults -g -e cpu-clock:u -o file.data
    perf_faults -o - >pipe.data
    perf_faults --buildid-mmap --call-graph=dwarf,64 --user-regs=ax,sp,ip -o plain.data
    perf script -i plain.data "${FIELDS[@]:0:4}" -F pid,tid,time,ip,addr,data_src -G |
        sed -E '/\|/s/ +[0-9a-f]+$/ 0&/; s/$/\r/' >script.txt
    local file
    for file in file.data pipe.data plain.data script.txt; do
        import "$file"
        assert_equal "$(count table Samples) $(loop_at sampled/pages.c 'touch loop' Samples)" "49 619" "$file"
        assert_json report.json '.source == "page-faults"'
    done
}

test_import_takes_names_only_from_the_recorded_build() {
    perf_faults --buildid-mmap -o perf.data
    mkdir kept
    mv pages kept
    compile sampled/pages.c -pthread -O1
    import perf.data
    assert_contains log "--binaries"
    assert_equal "$(count table Samples)" ""
    import perf.data --binaries=kept
    assert_equal "$(count table Samples)" 49
}

# spe_line SECONDS ADDRESS DATA_SOURCE WEIGHT
spe_line() {
    echo "   41/41   $1:   $2   $3 |OP LOAD|LVL L1 miss|SNP N/A|TLB Walker hit|LCK No|BLK  N/A   $4   aaaab0001234"
}

test_spe_and_power_text_is_charged_to_mappings() {
    {
        echo "# arch : aarch64"
        echo "41/41 1.000001: PERF_RECORD_MMAP2 41/41: [0xffff8000(0x4000) @ 0 fd:01 7 0]: rw-s /data/my grid.bin"
        spe_line 1.000002 ffff8010 182 90
        spe_line 1.000002 ffff8010 182 90
        spe_line 1.000003 ffff9000 142 4
        echo "41/41 1.000004: PERF_RECORD_LOST lost 12"
    } >spe.txt
    import spe.txt
    assert_equal "$(object_named 'my grid.bin' Samples Latency)" "2 94"
    assert_json report.json '.source == "spe" and .lost == 12 and [.levels[].loads] == [1, 1, 0, 0]'
    sed s/aarch64/ppc64le/ spe.txt >power.txt
    import power.txt
    assert_json report.json '.source == "power" and .totals.Samples == 3'
}

# samples THREAD DATA_SOURCE COUNT 'ADDRESS OF SAMPLE i': text as perf prints it.
samples() {
    local i
    for ((i = 0; i < $3; i++)); do
        printf '41/%d 1.%06d: %x %s |OP LOAD| 100 %x\n' "$1" $((++microseconds)) $(($4)) "$2" 0x1234
    done
}

begin_text() {
    microseconds=1
    echo "41/41 1.000001: PERF_RECORD_MMAP2 41/41: [0x1000000(0x1000000) @ 0 fd:01 7 0]: rw-s /data/grid"
    echo "41/41 1.000001: PERF_RECORD_MMAP2 41/41: [0x2000000(0x1000000) @ 0 fd:01 8 0]: rw-s /data/table"
}

L1_HIT=10268100142 L2_HIT=10468100442 FROM_MEMORY=1a49081042 MODIFIED_ELSEWHERE=10668800842

test_conflicts_judges_sampled_misses_by_their_distances() {
    { begin_text && samples 41 $L2_HIT 200 '0x1000000 + i * 1024' && samples 41 $L1_HIT 500 '0x2000000 + i * 64'; } >columns.txt
    import columns.txt
    objgrind conflicts --format=json sampled >conflicts.json
    # Four sets in turn: all but the first four misses have a distance of 3. Hits do not count.
    assert_json conflicts.json '.loops[0] | .conflict and .samples == 200 and .contribution == 98 and
        .busy_sets == 4 and .distances[2] == 196 and [.objects[].name] == ["grid"]'
    { begin_text && samples 41 $L2_HIT 200 '0x1000000 + i * 1088'; } >padded.txt
    import padded.txt
    objgrind conflicts --format=json sampled >conflicts.json
    assert_json conflicts.json '.loops[0] | .conflict == false and .contribution == 0'
    { begin_text && samples 41 $L2_HIT 10 '0x1000000 + i * 1024'; } >few.txt
    import few.txt
    assert_contains <(objgrind conflicts sampled) "too few samples"
}

test_the_timer_shows_a_column_walk_to_conflict() {
    compile sampled/patterns.c -pthread
    sample --source=timer --period=50000 -- ./patterns columns 128
    objgrind conflicts --format=json sampled >conflicts.json
    assert_json conflicts.json "(.meaning | test(\"samples of time\")) and
        (.loops[0] | .conflict and .site == \"$(site_of sampled/patterns.c 'column loop')\")"
    sample --source=page-faults -- true
    assert_fails 2 "page faults say nothing" objgrind conflicts sampled
}

test_split_groups_sampled_fields_with_types_or_by_strides() {
    compile sampled/patterns.c -pthread
    sample --source=page-faults -- ./patterns fields
    objgrind split --format=json sampled >split.json
    assert_json split.json '(.meaning | test("page faults")) and (.structs[0] |
        .groups == [["key", "note"], ["value"], ["spare"]] and [.fields[].accesses] == [200, 200, 200, 0])'
    { begin_text && samples 41 $FROM_MEMORY 30 '0x1000028 + i * i * 64'; } >strides.txt
    import strides.txt
    objgrind split --format=json sampled >split.json
    assert_json split.json '.structs[0] | .inferred and .bytes == 64 and
        [.fields[] | select(.DLm == 30).offset] == [40]'
}

test_place_weighs_the_samples_that_memory_served() {
    echo '<memories><memory name="HBM" size="512MiB" load-latency="100"/>
        <memory name="DRAM" size="1GiB" load-latency="200"/></memories>' >memories.xml
    { begin_text && samples 41 $L2_HIT 90 0x1000000 && samples 41 $FROM_MEMORY 3 0x1000000 &&
        samples 41 $FROM_MEMORY 10 0x2000000; } >levels.txt
    import levels.txt
    objgrind place --memories=memories.xml --format=json sampled >plan.json
    assert_json plan.json '[.objects[] | [.name, .load_misses]] == [["table", 10], ["grid", 3]]'
    compile sampled/stalls.c
    sample --source=timer --period=200000 -- ./stalls gather >output
    assert_contains <(objgrind place --memories=memories.xml sampled) "samples of time"
    objgrind place --memories=memories.xml --format=json sampled >plan.json
    assert_json plan.json '.objects[0] | .name == "cells" and .memory == "HBM"'
}

test_threads_takes_sharing_from_lines_that_another_core_modified() {
    {
        begin_text
        samples 42 $L1_HIT 1 0x1000008 && samples 41 $MODIFIED_ELSEWHERE 7 0x1000000
        samples 42 $L1_HIT 1 0x2000000 && samples 41 $MODIFIED_ELSEWHERE 5 0x2000000
        samples 42 $L2_HIT 9 0x2000040 && samples 41 $L2_HIT 9 0x2000040
    } >shared.txt
    import shared.txt
    objgrind threads --format=json sampled >threads.json
    assert_json threads.json '[.sharing[] | [.object, .kind, .events.Samples]] | sort ==
        [["grid", "false", 7], ["table", "true", 5]]'
}

test_the_timer_shows_each_threads_range_and_who_touched_it_first() {
    compile sampled/patterns.c -pthread
    sample --source=timer --period=50000 --first-touch=yes -- ./patterns share
    objgrind threads --format=json sampled >threads.json
    assert_json threads.json '(.meaning | test("samples of time")) and
        (.ranges[] | select(.object == "halves") | .pattern == "disjoint") and
        (.pages[0] | .object == "halves" and .first_thread == 1 and .pages == .used_pages)'
    assert_json threads.json '.sharing[0] | .object == "counters" and .kind == "false" and
        (.fields - ["hits", "misses"]) == []'
}

test_bad_recordings_are_refused() {
    : >empty
    assert_fails 2 "empty: it is empty" objgrind import empty
    assert_fails 2 "cannot read perf.data" objgrind import
    { spe_line 1.5 10 142 4 && echo "41/41 1.6: 10"; } >short.txt
    assert_fails 2 "short.txt: line 2" objgrind import short.txt
    printf 'PERFILE2\x68\0\0\0\0\0\0\0\x90' >cut.data
    assert_fails 2 "cut short" objgrind import cut.data
    spe_line 1.5 10 142 4 >good.txt
    assert_fails 2 "good.txt" objgrind import good.txt --objgrind-out-file=good.txt
    assert_contains good.txt "OP LOAD"
}

test_validate_holds_page_faults_against_first_touches() {
    faults kinds
    profile -- ./pages kinds
    objgrind validate profile sampled --format=json >validation.json
    # shellcheck disable=SC2016
    assert_json validation.json '.compared == "first-touches" and
        ([.objects[] | {(.name): .}] | add) as $o | $o.first.samples == 300 and
        ($o.first.simulated_share / $o.table.simulated_share * 49 | round) == 300 and
        ($o.second.cause | test("given back and taken again"))'
    assert_equal "$(objgrind validate sampled profile --format=json)" "$(cat validation.json)"
    assert_fails 2 "one from \`objgrind sample\`" objgrind validate profile profile
}

test_a_process_without_samples_is_refused() {
    assert_fails 2 "process 1 has no samples" objgrind import --pid=1 "$SOURCE_DIR/tests/fuzz/seeds/perf-text/samples"
    assert_equal "$(find . -name '*.out.*')" ""
}

run_tests "$@"
