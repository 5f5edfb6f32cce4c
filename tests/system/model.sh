#!/bin/bash
# Policies, physical addresses, TLBs, the prefetcher, stalls and calibration.
# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/lib.sh"

PUBLISHED=$SOURCE_DIR/../shared/data/polybench-i9-10980XE-papi-medium.txt
MACHINE=--machine=$SOURCE_DIR/tests/fixtures/caches.hwloc.xml

# published KERNEL COLUMN
published() {
    awk -v kernel="$1" -v column="$2" '$1 == kernel { print $column + 0 }' "$PUBLISHED"
}

# kernel_misses KERNEL LEVEL D1_TRAITS [L2_TRAITS]: on the published machine's caches.
kernel_misses() {
    profile --collect-atstart=no "--D1=32K,8,64,$3" "--L2=1M,16,64,${4:-lru}" -- ./kernels "$1"
    jq ".totals | .$2mr + .$2mw" report.json
}

build_kernels() {
    [[ -e $PUBLISHED ]] || skip "the published hardware counts are not beside the source"
    compile kernels.c
}

test_first_level_misses_agree_with_hardware() {
    build_kernels
    local kernel
    for kernel in mvt doitgen jacobi-2d; do
        assert_near "$(kernel_misses $kernel D1 plru)" "$(published $kernel 3)" 5 $kernel
    done
    for kernel in mvt doitgen trmm; do
        assert_near "$(kernel_misses $kernel D1 buffered)" "$(published $kernel 3)" 5 $kernel
    done
    (($(kernel_misses doitgen D1 lru) > $(published doitgen 3) * 12 / 10)) || fail "LRU agrees too"
}

test_physical_addresses_explain_the_misses_of_a_nearly_full_l2() {
    build_kernels
    local least
    least=$(published jacobi-2d 7)
    assert_between "$(kernel_misses jacobi-2d D2 plru rrip,physical)" "$least" "$(published jacobi-2d 8)"
    assert_between "$(kernel_misses jacobi-2d D2 plru lru)" 0 $((least / 10))
}

# delays [OPTIONS]
delays() {
    [[ -e delays ]] || compile delays.c
    profile --collect-atstart=no --TLB1=64,4 --TLB2=512,8 "$@" -- ./delays
}

test_tlbs_miss_once_for_each_page_of_a_sweep() {
    delays --detail=yes
    assert_equal "$(object_named streamed TLB1m TLBm)" "$((4 * 2048)) $((4 * 2048))"
    assert_equal "$(object_named paged TLB1m TLBm)" "$((4 * 4096)) $((4 * 4096))"
    # The second TLB holds half of its pages, and the first a sixteenth.
    assert_near "$(count scattered TLBm)" $((4 * 65536 / 2)) 15
    delays --detail=yes --TLB2=16384,8
    assert_equal "$(object_named paged TLB1m TLBm)" "$((4 * 4096)) 4096"
    delays --detail=yes --page-size=2M
    assert_equal "$(object_named paged TLB1m TLBm)" "8 8"
}

test_streams_and_short_strides_are_prefetched() {
    delays --detail=yes
    assert_equal "$(object_named streamed D1mr DLmr)" "$((8 * 65536)) $((8 * 65536))"
    assert_near "$(count streamed DLpref)" $((8 * 65536)) 0.01
    assert_near "$(count strided D1pref)" 65536 0.1
    assert_between "$(count scattered D1pref)" 0 $((4 * 65536 / 50))
    assert_equal "$(count paged D1pref)" 0
}

test_stalls_are_priced_and_ranked() {
    delays --detail=yes --memory-cycles=3,50,150 --TLB-cycles=1,7
    assert_near "$(count streamed Stall)" $((8 * 65536 * 3 + 4 * 2048 * 7)) 0.2
    assert_near "$(count paged Stall)" $((4 * 4096 * (50 + 7))) 0.2
    assert_near "$(count scattered Stall)" $((4 * 65536 * (100 + 4))) 3
    assert_json report.json '[.objects[0, 1].name] == ["scattered", "streamed"]'
    delays --model=cachegrind --L2=none
    assert_json report.json '.objects[0].name == "streamed" and (.totals | has("Stall") or has("TLBm") | not)'
}

test_bursts_estimate_what_detail_counts() {
    compile delays.c -DROUNDS=40
    delays --detail=yes
    assert_json report.json '.stalls_from_bursts == false'
    local exact=() name
    for name in streamed scattered strided paged; do
        exact+=("$(count $name Stall)" "$(count $name TLBm)")
    done
    delays
    assert_json report.json .stalls_from_bursts
    set -- "${exact[@]}"
    for name in streamed scattered strided paged; do
        assert_near "$(count $name Stall)" "$1" 5 "stalls of $name"
        assert_near "$(count $name TLBm)" "$2" 20 "walks of $name"
        shift 2
    done
    mv profile first
    delays
    objgrind diff --format=json first profile >diff.json
    assert_json diff.json .identical
}

# traits PROFILE
traits() {
    objgrind report --format=json "$1" | jq -r '[.caches[] | .traits // "-"] | join(" ")'
}

test_a_described_machine_is_like_hardware_and_a_trace_keeps_it() {
    compile delays.c
    objgrind run -q "$MACHINE" --TLB2=64,8 --trace=yes --objgrind-out-file=live -- ./delays
    [[ $(traits live) == "- "*" rrip,physical physical" ]] || fail "traits: $(traits live)"
    objgrind replay --objgrind-out-file=same >/dev/null
    objgrind diff --format=json live same >diff.json
    assert_json diff.json .identical
    objgrind replay --D1=plru --L2=plru --LL=virtual --objgrind-out-file=other >/dev/null
    assert_equal "$(traits other)" "- plru plru,physical -"
    objgrind diff --format=json live other >diff.json
    assert_json diff.json ".same_caches | not"
    objgrind replay --model=cachegrind --objgrind-out-file=plain >/dev/null
    assert_equal "$(traits plain)" "- - -"
    assert_fails 2 "the caches differ" objgrind merge live other -o sum
}

test_runs_use_the_calibration() {
    export XDG_CONFIG_HOME=$PWD/config
    objgrind calibrate --format=json >calibration.json
    assert_json calibration.json '.misses[0].dependent < .misses[-1].dependent and
        .misses[-1].prefetched < .misses[-1].dependent'
    local given file
    file=$(jq -r .file calibration.json)
    mapfile -t given < <(grep '^--' "$file")
    assert_equal "${given[-1]}" "$(jq -r '"--TLB-cycles=\(.second_tlb),\(.page_walk)"' calibration.json)"
    stalls() {
        objgrind run -q --objgrind-out-file=profile "$@" -- /bin/true
        objgrind report --format=json profile | jq .totals.Stall
    }
    assert_equal "$(stalls)" "$(stalls "${given[@]}")"
    local before
    before=$(stalls)
    printf '\r\n --memory-cycles=9000, 9000, 9000\r\n' >>"$file"
    (($(stalls) > 5 * before)) || fail "the file is not read"
    assert_equal "$(stalls "${given[@]}")" "$before"
    echo --memory-cycles=fast >"$file"
    assert_fails 2 "$file:1" objgrind run -- /bin/true
}

test_impossible_settings_are_refused() {
    assert_fails 2 "whole sets" objgrind run --TLB1=64,5 -- /bin/true
    assert_fails 2 "entries,ways" objgrind run --TLB2=1536 -- /bin/true
    assert_fails 2 "power of two" objgrind run --page-size=3M -- /bin/true
    assert_fails 2 "from 1 to" objgrind run --L2-cycles=0,1,2 -- /bin/true
    assert_fails 2 "only L2 and LL" objgrind run --D1=physical -- /bin/true
    assert_fails 2 "no such cache" objgrind run --L2=none --L2=rrip -- /bin/true
    assert_fails 2 "cannot go with plru" objgrind run --model=cachegrind --D1=plru -- /bin/true
}

run_tests "$@"
