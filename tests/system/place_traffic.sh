#!/bin/bash
# Placement by write-backs, page ranges and phases, against the arithmetic of phased.c.
# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/lib.sh"

readonly LINES_IN_ARRAY=16384

# profile_phased [OPTION...]
profile_phased() {
    compile phased.c
    profile --L2=none --LL=128K,16,64 "$@" -- ./phased
}

# place FAST-SIZE SLOW-STORE-LATENCY [OPTION...]: writes ./placed.json.
place() {
    echo "<memories><memory name='FAST' size='$1' load-latency='100'/>
        <memory name='DRAM' size='1G' load-latency='200' store-latency='$2'/></memories>" >memories.xml
    objgrind place --memories=memories.xml -o placed.json "${@:3}"
}

# placed OBJECT KEY
placed() {
    jq -r --arg name "$1" ".objects[] | select(.name == \$name) | .$2" placed.json
}

ranges_of() {
    jq -r --arg name "$1" '[.ranges[] | select(.name == $name) |
        "\(.phase // "-") \(.offset / 1024) \(.memory)"] | join(", ")' placed.json
}

test_write_backs_are_counted_and_priced() {
    profile_phased --detail=yes
    place 1M 1000 profile --migrate=no
    assert_equal "$(count updated DLmw)" 0
    assert_equal "$(placed updated write_backs)" $((10 * LINES_IN_ARRAY))
    assert_equal "$(placed left write_backs)" $LINES_IN_ARRAY
    # It saves 10 * 1100 cycles a line, where `left` would save 81 * 100 + 1000.
    assert_equal "$(placed updated memory)" FAST
    assert_equal "$(placed left stall_cycles)" $(((81 * 200 + 1000) * LINES_IN_ARRAY))
}

test_a_line_that_stays_cached_is_written_back_once() {
    profile_phased --detail=yes --LL=8M,16,64
    place 1M 1000 profile
    assert_equal "$(placed updated write_backs)" $LINES_IN_ARRAY
}

test_a_default_run_gives_estimates_and_says_so() {
    profile_phased
    place 256K 1000 profile --split --format=text
    assert_contains placed.json "Store misses stand in for write-backs"
    assert_contains placed.json "Misses by range and phase are estimates"
    place 1M 0 profile
    assert_equal "$(ranges_of right)" "(start) 0 DRAM, first 0 DRAM, second 0 FAST"
}

test_split_gives_the_fast_memory_to_the_hot_pages() {
    profile_phased --detail=yes
    place 256K 0 profile --split --migrate=no
    assert_equal "$(ranges_of skewed)" "- 0 DRAM, - 512 FAST, - 768 DRAM"
    assert_json placed.json ".optimal and .default_stall_cycles - .stall_cycles ==
        101 * 100 * $LINES_IN_ARRAY / 4"
    # Two ranks have twice the pages, and are cut alike.
    place 512K 0 profile profile --split --migrate=no
    assert_equal "$(ranges_of skewed)" "- 0 DRAM, - 512 FAST, - 768 DRAM"
    printf 'name,bytes,load_misses\na,1M,1\n' >objects.csv
    assert_fails 2 "--split needs" place 1M 0 --objects=objects.csv --split
}

test_objects_migrate_where_the_gain_exceeds_the_copy() {
    profile_phased --detail=yes
    place 1M 0 profile --pin=skewed=DRAM --pin=updated=DRAM --copy-cycles=10000
    assert_equal "$(ranges_of left)" "(start) 0 FAST, first 0 FAST, second 0 DRAM"
    assert_equal "$(ranges_of right)" "(start) 0 DRAM, first 0 DRAM, second 0 FAST"
    # Three times the two trade places, and each has 256 pages.
    assert_json placed.json ".copy_cycles == 6 * 256 * 10000 and .default_stall_cycles -
        .stall_cycles == 161 * 100 * $LINES_IN_ARRAY - .copy_cycles"
    # Trading gains 80 * 100 cycles a line, which 6 copies of a page use up at 85,333 each.
    place 1M 0 profile --pin=skewed=DRAM --pin=updated=DRAM --copy-cycles=85000
    assert_json placed.json '.method == "migrating"'
    place 1M 0 profile --pin=skewed=DRAM --pin=updated=DRAM --copy-cycles=85500
    assert_json placed.json '.method == "exact" and .ranges == [] and .copy_cycles == 0'
}

test_a_scratchpad_makes_room_in_the_caches_for_the_rest() {
    compile crowded.c
    profile --L2=none --LL=256K,16,64 --trace=yes -- ./crowded
    echo '<memories><memory name="SP" size="192K" load-latency="20" cached="false"/>
        <memory name="DRAM" size="1G" load-latency="200"/></memories>' >memories.xml
    objgrind place profile --memories=memories.xml >said
    assert_contains said "Give a trace"
    local traces=(*trace*)
    objgrind place "${traces[0]}" --memories=memories.xml --pin=first=SP -o placed.json
    # Together the two miss on every line. Alone, the second misses only in its first sweep.
    assert_equal "$(placed second load_misses)" $((100 * 3072))
    assert_json placed.json '.uncached_loads == 100 * 3072 and .uncached_stores == 0'
    assert_json placed.json '.simulated_stall_cycles == 200 * .simulated_load_misses + 20 * 307200'
    assert_near "$(jq '.simulated_load_misses + 2 * 307200 - ([.objects[].load_misses] | add)' \
        placed.json)" 3072 10
}

run_tests "$@"
