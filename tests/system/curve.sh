#!/bin/bash
# objgrind curve, against arithmetic and against replays of single caches.
# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/lib.sh"

# misses_at FILTER BYTES WAYS: from ./curve.json.
misses_at() {
    jq "$1 | .points[] | select(.bytes == $2 and .ways == $3).misses" curve.json
}

test_a_cyclic_walk_has_its_knee_where_it_fits() {
    compile walk.c
    objgrind curve "${CACHES[@]}" --format=json -o curve.json -- ./walk 3000 64
    local area='.objects[] | select(.name == "area")'
    assert_json curve.json "$area"' | .accesses == 30000 and .knees == [196608]'
    assert_json curve.json 'any(.knees[]; . == 196608)'
    assert_equal "$(misses_at "$area" 163840 null) $(misses_at "$area" 196608 null)" "30000 3000"
    # Direct-mapped with 2048 sets: 952 sets hold two of the lines, and miss on both each time.
    assert_equal "$(misses_at "$area" 131072 1)" $((3000 + 9 * 2 * 952))
    objgrind curve "${CACHES[@]}" -- ./walk 3000 64 >text
    grep -qE '^ *192 KiB .*<--' text || fail "no knee is marked: $(cat text)"
}

test_points_equal_replays_of_a_real_program() {
    seq 3000 | rev >numbers
    objgrind run -q "${CACHES[@]}" --trace=yes -- sort -o sorted numbers
    objgrind curve --format=json >curve.json
    local cache bytes ways name
    name=$(jq -r '.objects[0].name' curve.json)
    for cache in 2048,1,1 8192,2,2 49152,12,12 65536,16,16 3072,48,null 20480,320,null; do
        IFS=, read -r bytes ways column <<<"$cache"
        objgrind replay --D1="$bytes,$ways,64" --format=json >report.json
        assert_equal "$(misses_at . "$bytes" "$column")" \
            "$(jq '.totals | .D1mr + .D1mw' report.json)" "misses of $cache"
        assert_equal "$(misses_at '.objects[0]' "$bytes" "$column")" \
            $(($(count "$name" D1mr) + $(count "$name" D1mw))) "misses of $name in $cache"
    done
}

test_a_run_that_counts_nothing_has_no_curve() {
    objgrind curve "${CACHES[@]}" --collect-atstart=no -- true >text
    assert_contains text "counted no access"
}

run_tests "$@"
