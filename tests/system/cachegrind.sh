#!/bin/bash
# --model=cachegrind against Cachegrind itself: see docs/cachegrind.md.
# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/lib.sh"

# assert_totals_near TOOL PERCENT [COLUMN...]: that row of ./totals, by default all nine columns.
assert_totals_near() {
    local events ours theirs i columns=("${@:3}")
    ((${#columns[@]})) || columns=({1..9})
    read -ra events <totals
    read -ra ours < <(grep ^objgrind totals)
    read -ra theirs < <(grep "^$1" totals)
    for i in "${columns[@]}"; do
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
    # Of only 2,000 fetch misses, a dozen are on code that Cachegrind counts but nothing runs.
    assert_totals_near cachegrind 0.5 1 {4..9}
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

run_tests "$@"
