#!/bin/bash
# Counts that follow from arithmetic.
# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/lib.sh"

# walk COUNT STRIDE OFFSET [OPTIONS]: ten passes over COUNT words, all of which must be counted.
walk() {
    [[ -x walk ]] || compile walk.c
    profile "${@:4}" -- ./walk "$1" "$2" "$3"
    assert_equal "$(object_named area Dr Dw)" "$((10 * $1)) 0" "accesses of walk $*"
}

# assert_misses LEVEL COLD CAPACITY CONFLICT: of the walk, both as an object and as a loop.
assert_misses() {
    local events=("$1mr" "$1cold" "$1cap" "$1conf") wanted="$(($2 + $3 + $4)) $2 $3 $4"
    assert_equal "$(object_named area "${events[@]}")" "$wanted" "${events[*]} of the object"
    assert_equal "$(loop_at walk.c 'the walk' "${events[@]}")" "$wanted" "${events[*]} of the loop"
}

test_each_kind_of_object_has_its_own_misses() {
    compile kinds.c
    profile -- ./kinds
    # 128 KiB is four times L1 and half of L2.
    local events=(kind Dr Dw D1mr D1cold D1cap D1conf D2mr D2cold DLmr DLcold) loop kind
    local counts="6144 0 6144 2048 4096 0 2048 2048 2048 2048"
    assert_equal "$(object_at kinds.c 'heap block' "${events[@]}" bytes)" "heap $counts 131072"
    assert_equal "$(object_named table "${events[@]}" bytes)" "static $counts 131072"
    for loop in heap static stack mapping high; do
        kind=$(values ".objects as \$all | .loops[] |
            select(.site == \"$(site_of kinds.c "$loop loop")\") | .objects[] |
            .name as \$name | .kind = (\$all[] | select(.name == \$name).kind)" "${events[@]}")
        assert_equal "$kind" "${loop/high/mapping} $counts" "the $loop loop"
    done
}

test_objects_loops_and_classes_sum_to_the_totals() {
    profile -- sqlite3 :memory: 'select count(*) from generate_series(1, 2000) group by value % 7'
    # shellcheck disable=SC2016 # These are jq's variables
    {
        assert_json report.json '. as $r | .totals | to_entries | length > 20 and all(.key as $key |
            .value == ([$r.loops[].events[$key]] | add) and
            (($key | test("^(I|B|Vec$)")) or .value == ([$r.objects[].events[$key]] | add)))'
        assert_json report.json '[.totals, .objects[].events, .loops[].events] | all(. as $e |
            ["D1", "D2", "DL"] | all($e[. + "mr"] + $e[. + "mw"] ==
                $e[. + "cold"] + $e[. + "cap"] + $e[. + "conf"] + $e[. + "coh"]))'
    }
    assert_json report.json '[.objects[].name] | length == (unique | length)'
}

test_a_set_of_twelve_ways_holds_twelve_lines() {
    walk 12 4096 0 --D1=48K,12,64
    assert_misses D1 12 0 0
    walk 13 4096 0 --D1=48K,12,64
    assert_misses D1 13 0 117
    assert_misses D2 13 0 0
}

test_a_last_level_of_eleven_ways_holds_eleven_lines() {
    walk 11 65536 0 --L2=none --LL=704K,11,64
    assert_misses D1 11 0 99
    assert_misses DL 11 0 0
    walk 12 65536 0 --L2=none --LL=704K,11,64
    assert_misses DL 12 0 108
    assert_json report.json '.totals | has("D2mr") | not'
}

test_set_counts_need_not_be_powers_of_two() {
    # A stride of 64 lines reaches 3 of 48 sets. With 25 lines one of them has 9, and thrashes.
    walk 25 4096 0 --D1=24K,8,64
    assert_misses D1 25 0 81
    # 768 lines are a whole turn of the 48 sets of L1, the 384 of L2 and the 768 of LL.
    walk 9 49152 0 --D1=24K,8,64 --L2=192K,8,64 --LL=384K,8,64
    for level in D1 D2 DL; do
        assert_misses "$level" 9 0 81
    done
}

test_lines_of_32_and_128_bytes() {
    walk 8192 8 0 --D1=32K,8,32
    assert_misses D1 2048 $((9 * 2048)) 0
    assert_misses D2 1024 0 0
    walk 8192 8 0 --D1=32K,8,128 --L2=256K,8,128 --LL=2M,16,128
    assert_misses D1 512 $((9 * 512)) 0
    assert_misses D2 512 0 0
}

test_a_straddling_access_is_one_miss_and_fills_two_lines() {
    # 320 lines fit L1's 512; twice as many do not.
    walk 320 128 60
    assert_misses D1 320 $((9 * 320)) 0
    walk 256 128 60
    assert_misses D1 256 0 0
}

test_nested_loops_each_have_their_own_costs() {
    compile nest.c
    profile -- ./nest
    assert_equal "$(loop_at nest.c '/* outer' function Dw D1mw)" "nest 8 1"
    assert_equal "$(loop_at nest.c '/* middle' function Dw D1mw)" "nest 128 16"
    assert_equal "$(loop_at nest.c '/* inner' function Dw D1mw)" "nest 4096 512"
    tables profile
    # shellcheck disable=SC2016 # This is jq's variable
    assert_equal "$(jq --argjson inner "$(line_of nest.c '/* inner')" '.loops as $loops |
        (.functions | map(.name) | index($name)) as $nest | .loops[] |
        select(.function == $nest and .line == $inner) | $loops[$loops[.parent].parent].line' \
        --argjson name "$(jq '.strings[] | select(.text == "nest").id' tables.json)" tables.json)" \
        "$(line_of nest.c '/* outer')" "the inner loop's grandparent"
}

test_calls_have_inclusive_costs() {
    compile nest.c
    profile -- ./nest
    tables profile
    # A leaf reads 2048 lines, each a miss, and its return address, which they have evicted.
    assert_equal "$(calls branch leaf calls Dr D1mr DLmr)" "6 $((6 * 2049)) $((6 * 2049)) 2048"
    assert_equal "$(calls main branch calls Dr Dw)" "3 $((6 * 2049 + 3)) 6"
    assert_equal "$(calls main tail_caller calls Dr)" "1 2049"
    assert_equal "$(calls tail_caller leaf calls Dr)" "1 2049"
}

test_masked_moves_count_only_their_lanes_however_many_there_are() {
    grep -qw avx /proc/cpuinfo || skip "this processor has no AVX"
    compile masked.c
    profile -- ./masked
    assert_equal "$(object_named source Dr Dw D1mr)" "3 0 1"
    assert_equal "$(object_named target Dr Dw D1mw)" "0 3 1"
    assert_equal "$(object_named run Dr D1mr)" "1500 250"
}

test_every_variant_of_the_engine_counts_alike() {
    profile --trace=yes -- sqlite3 :memory: 'select count(*) from generate_series(1, 2000) group by value % 7'
    for without in AVX512F AVX2; do
        mkdir "$without"
        (cd "$without" && GLIBC_TUNABLES=glibc.cpu.hwcaps=-$without taskset -c "$(first_cpu)" objgrind replay ../*trace* >/dev/null)
        objgrind report --format=json "$without"/objgrind.out.* >narrow.json
        cmp <(jq '.totals, .objects, .loops' report.json) <(jq '.totals, .objects, .loops' narrow.json)
        cmp <(grep -A1 '^calls=' callgrind.out.profile.code) <(grep -A1 '^calls=' "$without"/*.code)
    done
}

run_tests "$@"
