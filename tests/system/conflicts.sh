#!/bin/bash
# objgrind conflicts, on patterns whose answers follow from arithmetic.
# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/lib.sh"

# examine MARK DETAIL ARGUMENT...: leaves the loop at MARK in ./loop.json, and all in ./all.json.
examine() {
    [[ -x patterns ]] || compile patterns.c
    objgrind run -q "${CACHES[@]}" --objgrind-out-file=profile --instr-atstart=no --detail="$2" \
        -- ./patterns "${@:3}"
    objgrind conflicts --format=json profile >all.json
    jq --arg site "$(site_of patterns.c "$1")" '.loops[] | select(.site == $site)' all.json >loop.json
}

# Accesses, misses, conflict misses, and the contribution factor to one decimal.
figures() {
    jq -r '[.events | .Dr, .D1mr, .D1conf] + [(.contribution * 10 | round) / 10] | join(" ")' loop.json
}

test_columns_give_the_known_classes_and_factors() {
    examine 'down a column' yes columns 256 128
    assert_equal "$(figures)" "32768 32768 28672 99.8"
    assert_json loop.json '.conflict and .ccprof_conflict and .line_use == 0.125'
    # A set's first miss has a distance too if the stack, which moves, has just missed there.
    assert_json loop.json '.sets == [range(64) | 512] and (.distances[2] | . >= 32704 and . <= 32706)'
    assert_json loop.json '[.evictions[] | select(.level == "L1")] ==
        [{victim: "area", by: "area", level: "L1", count: 28672}]'
    assert_json all.json '.estimated == false and .uses[0].stride == 1024'
    objgrind conflicts profile >text
    assert_contains text "area has a stride of 1024 bytes, which reaches 4 of L1's 64 sets."

    examine 'down a column' yes columns 256 136
    assert_equal "$(figures)" "32768 4096 0 0"
    assert_json loop.json '(.conflict or .ccprof_conflict | not) and .line_use == 1'
    objgrind conflicts profile >text
    assert_contains text "No loop suffers"
}

test_long_columns_are_capacity_misses_whatever_their_distances() {
    examine 'down a column' yes columns 20000 128
    assert_equal "$(figures)" "2560000 2560000 0 100"
    # Only the last level could hold a column.
    assert_json loop.json '.ccprof_conflict and .levels == ["LL"]'
    examine 'down a column' yes columns 20000 136
    assert_equal "$(figures)" "2560000 2560000 0 0"
    assert_json loop.json '.conflict | not'
}

test_streams_conflict_only_beyond_the_ways() {
    examine 'each stream' yes streams 2
    assert_equal "$(figures)" "400000 50000 0 50"
    assert_json loop.json '.ccprof_conflict and (.conflict | not)'
    examine 'each stream' yes streams 9
    assert_equal "$(figures)" "1800000 1800000 1575000 98.6"
    assert_json loop.json .conflict
}

test_the_evictor_is_the_object_whose_fill_took_the_line() {
    local detail
    for detail in yes no; do
        examine 'the flood' "$detail" victim
        # Each reading of `hot` but the first comes eight lines of its set after the last.
        assert_json loop.json '[.evictions[] | select(.victim == "hot" and .level == "L1")] ==
            [{victim: "hot", by: "flood", level: "L1", count: 4999}]'
    done
}

test_a_default_profile_estimates_the_same() {
    examine 'down a column' no columns 256 128
    assert_json all.json '.estimated and .uses[0].stride == 1024'
    assert_json loop.json '.conflict and .contribution > 98 and .line_use == 0.125'
    assert_json loop.json '.evictions[0] == {victim: "area", by: "area", level: "L1", count: 28672}'
    examine 'each stream' no streams 9
    assert_near "$(jq .contribution loop.json)" 98.6 1
    objgrind conflicts profile >text
    assert_contains text "estimated"
}

test_evictions_account_for_every_conflict_of_a_real_program() {
    seq 3000 | rev >numbers
    objgrind run -q --I1=4K,2,64 --D1=3K,3,32 --L2=16K,4,64 --LL=96K,6,128 --detail=yes \
        --objgrind-out-file=profile -- sort -o sorted numbers
    tables profile
    objgrind report --format=json profile >report.json
    assert_equal "$(jq -r '[("L1", "L2", "LL") as $level |
        [.evictions[] | select(.level == $level).misses] | add] | join(" ")' tables.json)" \
        "$(jq -r '.totals | [.D1conf, .D2conf, .DLconf] | join(" ")' report.json)"
    assert_equal "$(jq '[.set_misses[].misses] | add' tables.json)" \
        "$(jq '.totals | .D1mr + .D1mw' report.json)"
}

test_merged_ranks_add_their_evictions() {
    examine 'the flood' yes victim
    cp profile other
    objgrind merge profile other -o merged
    objgrind conflicts --format=json merged >all.json
    assert_json all.json '[.loops[0].evictions[] | select(.victim == "hot" and .level == "L1").count] == [9998]'
}

test_a_loop_that_begins_to_conflict_gets_another_burst() {
    examine 'down a column' no turn
    assert_json loop.json '.conflict and .ccprof_conflict and .evictions[0].by == "area"'
}

test_a_trace_is_refused_with_the_way_to_a_profile() {
    objgrind run -q --trace=yes --objgrind-out-file=profile -- true
    ! objgrind conflicts objgrind.trace.profile 2>message || fail "a trace was taken for a profile"
    assert_contains message "objgrind replay"
}

test_start_up_code_gets_no_burst() {
    objgrind run -q "${CACHES[@]}" --objgrind-out-file=profile -- true
    tables profile
    assert_json tables.json '.uses == null'
    objgrind conflicts profile >text
    assert_contains text "No loop suffers"
}

run_tests "$@"
