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
    [[ -e $devices/ibs_op ]] || compgen -G "$devices/cpu*/events/mem-loads" || skip "there is no PEBS or IBS"
    objgrind sample -- true 2>probe.err || skip "$(cat probe.err)"
    compile sampled/stalls.c
    sample -- ./stalls gather 50000000
    assert_json report.json '.objects[0].name == "cells" and .totals.Latency > 0'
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

run_tests "$@"
