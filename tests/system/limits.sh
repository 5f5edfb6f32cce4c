#!/bin/bash
# Input past a limit of docs/limits.md is refused in little time and memory. xfor.sh has xfor's.
# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/lib.sh"

FIXTURES=$SOURCE_DIR/tests/fixtures
MEMORIES='<memories><memory name="A" size="1G" load-latency="1" node="0"/></memories>'

# capped MEBIBYTES ARGUMENTS...: objgrind, with that much memory and 10 s of processor time.
capped() (
    ulimit -t 10
    # ASan reserves terabytes, and keeps freed blocks for a while.
    if grep -q '^SANITIZER_CFLAGS = .' "$BUILD_DIR/Makefile"; then
        # shellcheck disable=SC2031 # run_test has set it for this subshell
        ASAN_OPTIONS+=:hard_rss_limit_mb=$(($1 + 400))
    else
        ulimit -d $(($1 << 10))
    fi
    objgrind "${@:2}"
)

# refuses TEXT ARGUMENTS...
refuses() {
    assert_fails 2 "$1" capped 128 "${@:2}"
    assert_equal "$(wc -l <failed.err)" 1 "lines of the message"
}

# repeat COUNT FORMAT: each time with the number in place of any %d.
repeat() {
    awk -v count="$1" -v format="$2" 'BEGIN { for (i = 0; i < count; i++) printf format, i }'
}

# endless START: then a line that never ends.
endless() {
    printf '%b' "$1"
    tr '\0' x </dev/zero 2>/dev/null
}

test_a_line_without_an_end() {
    refuses ":2: the line is longer than 32 MiB" report <(endless 'objgrind profile 1\n')
    refuses ":2: the line is longer than 32 MiB" monitor --events=<(endless 'tap,time\n')
    refuses ":2: the line is longer than 32 MiB" monitor <(endless 'objgrind-monitor\t1\n')
    refuses ":1: the line is longer than 32 MiB" replay "$FIXTURES/version1.trace" --machine=<(endless '')
    refuses ":1: the line is longer than 32 MiB" monitor --rules=<(endless '') -- true
    truncate -s 100G zeros
    refuses "line 1 is longer than 32 MiB" import zeros
    refuses "zeros:1: this is not UTF-8 text" place --memories=hbm-ddr --objects=zeros
    refuses "zeros is larger than the limit of 512 MiB" apply zeros -- true
}

test_csv() {
    refuses ":2: the row is longer than 1 MiB" monitor --events=<(echo $'tap,time\n"A' && yes A,1)
    refuses ":1: the header row has no column 'tap'" monitor --events=<(yes a,b)
    refuses ":8194: there are more than 8192 taps" monitor --events=<(echo tap,time && repeat 9000 'T%d,1\n')
    printf '%s\n' tap,time A,10 B,25 Total,35 >events
    refuses "events:4: 'Total' is the sum of the rows above" monitor --events=events
    printf '%s\n' tap,time A,10 B,25 Total,26 >events
    objgrind monitor --events=events -o report.json
    assert_json report.json '[.taps[].name] == ["A", "B", "Total"]'
}

# Held in memory, these would take 64 MB.
test_sorted_events_take_no_memory_and_others_give_the_same() {
    local rule='--assert=t(B[i]) - t(A[i]) < 2'
    awk 'BEGIN { print "tap,time"; for (i = 0; i < 300000; i++) printf "A,%d\nB,%d\n", 9 * i, 9 * i + i % 3 }' >sorted
    capped 40 monitor --events=sorted "$rule" -o sorted.json || assert_equal $? 1 "exit status"
    assert_json sorted.json '.assertions[0] | .checked == 300000 and .violations == 100000'
    { echo tap,time && grep ^A sorted && grep ^B sorted; } >grouped
    objgrind monitor --events=grouped "$rule" -o grouped.json || assert_equal $? 1 "exit status"
    cmp sorted.json grouped.json
}

test_rules() {
    refuses "nested too deeply" monitor --assert="$(repeat 41 '(')1$(repeat 41 ')')" -- true
    refuses "4000" monitor --assert="t(A[i]) > 1$(repeat 2000 +1)" -- true
    refuses "1000" monitor --rules=<(repeat 1001 't(A[i]) > %d\n') -- true
}

test_profiles() {
    refuses ":2: the section has more than 1024 columns" \
        report <(printf 'objgrind profile 1\n[run] complete' && repeat 200000 ' c%d' && echo)
    # Nesting has no limit.
    {
        printf 'objgrind profile 1\n[run] complete\n1\n[functions] name\n"f"\n'
        printf '[loops] function parent\n0 -\n' && repeat 50000 '0 %d\n'
        printf '[instructions] function loop\n0 50000\n[costs] instruction Ir\n0 7\n[end]\n'
    } >deep
    capped 128 report deep --format=json >report.json
    assert_json report.json '.totals.Ir == 7'
}

# plan COUNT FORMAT: of one object, with such children.
plan() {
    echo "<plan version='1'>$MEMORIES<object name='x' kind='heap' size='1G' memory='A'>"
    repeat "$@"
    echo '</object></plan>'
}

test_xml() {
    refuses "depth" place --objects=absent --memories=<(repeat 100000 '<memories>')
    refuses "there are more than 4096 phases" \
        apply <(plan 5000 '<pages phase="%d" memory="A"/>') -- true
    printf 'name,bytes,load_misses\nx,1,1\n' >objects
    capped 256 place --objects=objects --memories=<(echo "$MEMORIES") \
        --keep=<(plan 200000 '<pages from="%d" memory="A"/>') >/dev/null
}

# little NUMBER BYTES: as a trace holds it.
little() {
    local byte
    for ((byte = 0; byte < $2; byte++)); do
        printf '%b' "\\x$(printf %02x $(($1 >> 8 * byte & 255)))"
    done
}

# block KIND: of a trace, around the parts in ./parts.
block() {
    local bytes kind
    bytes=$(stat -c %s parts)
    printf -v kind %d "'$1"
    little "$kind" 4 && little $((~(kind + bytes))) 4 && little "$bytes" 8 && cat parts
}

# part_header BYTES: a zstd frame that expands to so many.
part_header() {
    printf '\x28\xb5\x2f\xfd\xe0' && little "$1" 8
}

# part TEXT: stored as it is, with a NUL after it.
part() {
    part_header $((${#1} + 1)) && little $(((${#1} + 1) * 8 + 1)) 3 && printf '%s\0' "$1"
}

# Each says that it expands to more than the limit, as zstd allows for its size.
test_a_trace_that_would_expand() {
    { part_header $((1 << 30)) && head -c 64K /dev/zero; } >parts
    { echo 'objgrind trace 1' && block F; } >trace
    refuses "trace holds more than 64 MiB of options" replay trace
    { part path=/app && part_header $(((16 << 30) + 1)) && head -c 1M /dev/zero; } >parts
    { echo 'objgrind trace 1' && block C; } >trace
    refuses "trace holds more than 16384 MiB of copied files" replay trace
}

test_a_trace_chooses_no_file_to_write_or_read() {
    local option
    part option=--detail=yes >parts
    { cat "$FIXTURES/release-0.1.trace" && block Z; } >trace
    objgrind replay trace --objgrind-out-file=profile >/dev/null
    for option in --objgrind-out-file=chosen --trace=yes "--machine=$FIXTURES/caches.hwloc.xml"; do
        part "option=$option" >parts
        { cat "$FIXTURES/release-0.1.trace" && block Z; } >trace
        refuses "it has an option that no run records" replay trace
    done
    assert_equal "$(find . -name '*chosen*' -o -name 'objgrind.*')" ""
}

test_a_machine_file_without_an_end() {
    assert_fails 2 "is larger than the limit of 64 MiB" \
        capped 256 replay "$FIXTURES/version1.trace" --machine=<(yes "<!-- $(repeat 99 %d) -->")
}

run_tests "$@"
