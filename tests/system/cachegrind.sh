#!/bin/bash
# --model=cachegrind against Cachegrind itself: see docs/cachegrind.md.
# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/lib.sh"

# assert_totals_near TOOL PERCENT: that row of ./totals.
assert_totals_near() {
    local events ours theirs i
    read -ra events <totals
    read -ra ours < <(grep ^objgrind totals)
    read -ra theirs < <(grep "^$1" totals)
    for i in {1..9}; do
        assert_near "${ours[i]}" "${theirs[i]}" "$2" "${events[i]} against $1"
    done
}

compare() {
    need "$1"
    "$SOURCE_DIR/tests/bench/cachegrind.sh" "$@" >totals
}

test_bzip2() {
    seq 30000 >text
    compare bzip2 -c text
    assert_totals_near aligned 0.05
    assert_totals_near cachegrind 0.5
}

test_sqlite3() {
    compare sqlite3 :memory: 'select count(*) from generate_series(1, 20000) group by value * 7919 % 1009'
    assert_totals_near aligned 0.05
    assert_totals_near cachegrind 0.5
}

test_python3() {
    compare /usr/bin/python3 -S -c 'print(len({str(i): i for i in range(20000)}))'
    assert_totals_near aligned 0.5
    assert_totals_near cachegrind 0.5
}

# Valgrind then joins a call to its callee in one block, even if that is the allocator.
test_calls_and_blocks_are_still_seen() {
    gcc -g -O2 -static "$SOURCE_DIR/tests/bench/chase.c" -DSEARCHES=0 -o chase
    objgrind run -q --model=cachegrind --objgrind-out-file=profile -- ./chase >output
    objgrind run -q --objgrind-out-file=usual -- ./chase >output
    local name
    for name in profile usual; do
        objgrind report --format=json "$name" |
            jq -c '[.objects[] | select(.kind == "heap") | [.name, .blocks]] | sort' >"$name.blocks"
        grep '^calls=' "callgrind.out.$name.code" | cut -d' ' -f1 | sort >"$name.calls"
    done
    assert_json profile.blocks 'any(.[1] > 100000)'
    cmp profile.blocks usual.blocks
    cmp profile.calls usual.calls
}

run_tests "$@"
