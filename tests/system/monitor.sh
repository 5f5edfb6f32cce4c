#!/bin/bash
# objgrind monitor: recorded events, native runs, other hosts, and the simulated clock.
# shellcheck source=tests/system/lib.sh
source "$(dirname "$0")/lib.sh"

TAP_LIBRARY=("-L$BUILD_DIR/lib" -lobjgrind-tap -pthread)
ORDERED='t(Out[i]) >= t(In[i])'

# monitor STATUS ARGUMENTS...: writes ./out.json, and checks the exit status.
monitor() {
    local wanted=$1 status=0
    shift
    objgrind monitor -o out.json "$@" || status=$?
    assert_equal "$status" "$wanted" "exit status"
}

# assert_rule NUMBER 'VERDICT CHECKED VIOLATIONS FIRST'
assert_rule() {
    assert_equal "$(jq -r ".assertions[$1] | \"\(.verdict) \(.checked) \(.violations) \(.first)\"" \
        out.json)" "$2" "rule $1"
}

# row TABLE NAME FILTER
row() {
    jq -c --arg name "$2" "[.$1[] | select(.name == \$name) | $3]" out.json
}

wait_until() {
    for _ in {1..1000}; do
        if "$@" 2>/dev/null; then return; fi
        sleep 0.01
    done
    fail "never true: $*"
}

write_example() {
    printf '%s\n' tap,time In,{0,10,20,30} Out,{15,25,50,60} >events.csv
}

test_worked_example() {
    write_example
    monitor 1 --events=events.csv --assert='t(Out[i]) - t(In[i]) <= 25' --latency=In,Out --frame=30
    assert_rule 0 'violated 4 2 2'
    assert_json out.json '[.assertions[0].earliest[] | [.index, .values[].value]] ==
        [[2, 50, 20], [3, 60, 30]]'
    assert_equal "$(row measures 'In to Out latency' '.mean, .deviation, .min, .max')" '[22.5,7.5,15,30]'
    assert_equal "$(row measures 'In to Out occupancy' .mean)" '[1.5]'
    assert_equal "$(row frames 'In to Out occupancy' '.mean * 3 | round')" '[4,5]'
}

test_events_as_spreadsheets_save_them() {
    printf '\xef\xbb\xbfTap;TIME;Length\r\n\r\nQ;0,3;7\r\nQ;0,1;101\r\n;;\r\n' >events.csv
    printf '\xef\xbb\xbf# Exact\r\nt(Q[i+1]) \xe2\x80\x93 t(Q[i]) == 0.2\r\n\r\nL(Q[i]) <= 100\r\n' >rules
    monitor 1 --events=events.csv --rules=rules
    assert_rule 0 'holds 1 0 null'
    assert_rule 1 'violated 2 1 0'
    printf '%s\n' tap,time A,1700000000000000001 A,1700000000000000004 >events.csv
    monitor 0 --events=events.csv --assert='t(A[i+1]) - t(A[i]) == 3'
}

test_conditional_measures_and_outliers() {
    printf '%s\n' tap,time,state,value A,0,working Out,{1..10},,1 A,10,starved Out,50,,1 \
        A,90,working Out,{91..99},,1 Out,100,,1000 B,0,working B,40,blocked >events.csv
    monitor 0 --events=events.csv --measure='fed: rate(Out) while not starved(A)' \
        --measure='all: count(Out) / 3' --measure='stuck: starved(A) and blocked(B)'
    assert_equal "$(row totals fed .value) $(row totals all .value)" '[1] [7]'
    assert_equal "$(row measures stuck .mean)" '[0.5]'
    assert_equal "$(row measures 'Out value' '.outliers, .p50, .max_at')" '[1,1,100]'
    assert_json out.json '.bottleneck == "B" and .blocks[1].starved == 0.8'
}

test_refusals() {
    write_example
    refuse() { assert_fails 2 "$1" objgrind monitor "${@:2}"; }
    refuse "column 14: expected ')'" --assert='t(Out[i + 1] <= 3' --assert=x -- touch ran
    refuse 'needs 7.5 GiB' --assert='t(A[i+1000000000]) - t(A[i]) < 1s' -- touch ran
    refuse 'unbounded memory' --assert='t(A[2*i]) - t(A[i]) < 1s' -- touch ran
    refuse 'only with --simulate' --assert='DLmr(A[i]) < 1' -- touch ran
    refuse 'none is simulated' --simulate --L2=none --assert='D2mr(A[i]) < 1' -- touch ran
    refuse 'cannot run ./absent' -- ./absent
    refuse 'no tap named Typo' --events=events.csv --assert='t(Typo[i]) < 1'
    refuse 'neither a length' --events=events.csv --assert='L(In[i]) < 1'
    refuse 'would be replaced' --events=events.csv -o events.csv
    refuse 'not a frames file' --store=events.csv -- touch ran
    printf '\nt(In[i]) <\n' >rules
    refuse 'rules:2: ' --events=events.csv --rules=rules
    echo In,soon >>events.csv
    refuse 'events.csv:10: time' --events=events.csv
    assert_equal "$(echo ran* objgrind.frames.*)" 'ran* objgrind.frames.*' "files left"
}

test_stored_frames_of_version_1() {
    monitor 1 "$SOURCE_DIR/tests/fixtures/version1.frames"
    assert_rule 0 'violated 4 2 2'
    assert_equal "$(row measures 'Q latency' '.mean, .deviation')" '[22.5,7.5]'
    assert_rule 1 'holds 4 0 null'
    sed 's/$/\r\n/' "$SOURCE_DIR/tests/fixtures/version1.frames" >spaced
    monitor 1 spaced
    assert_rule 1 'holds 4 0 null'
    head -c -3 "$SOURCE_DIR/tests/fixtures/version1.frames" >short
    monitor 1 short
    assert_rule 1 'undecided 4 0 null'
    sed '1s/1/2/' short >newer
    assert_fails 2 'version 2' objgrind monitor newer
}

test_pipeline_has_its_slow_stage_found() {
    compile ../../docs/examples/pipeline.c "${TAP_LIBRARY[@]}"
    ./pipeline none 10
    for stage in parse write; do
        monitor 0 --rules="$SOURCE_DIR/docs/examples/pipeline.rules" --store=frames -- ./pipeline $stage 400
        assert_json out.json ".bottleneck == \"$stage\" and .agents == 2 and .dropped == 0"
        assert_json out.json '[.assertions[] | .scope, .checked] ==
            ["local", 300, "global", 400, "global", 400]'
    done
    objgrind monitor frames --format=json | cmp - out.json
}

test_threads_are_merged_in_order_from_cxx() {
    g++ -O2 -I"$SOURCE_DIR/objgrind/include" -x c++ "$PROGRAMS/taps.c" -o taps "${TAP_LIBRARY[@]}"
    monitor 0 --assert='L(Q[i]) == 1' -- ./taps threads 20000
    assert_rule 0 'holds 80000 0 null'
    assert_json out.json '.assertions[0].scope == "local" and .event_bytes < 100'
}

test_a_crash_loses_no_event() {
    compile taps.c "${TAP_LIBRARY[@]}"
    monitor 137 --assert='v(Out[i]) == v(In[i])' -- ./taps crash
    assert_rule 0 'holds 1000 0 null'
}

test_lost_events_leave_a_rule_undecided() {
    compile taps.c "${TAP_LIBRARY[@]}"
    for scope in no yes; do
        monitor 1 --global=$scope --buffer=1K --assert='v(Out[i]) == v(In[i])' -- ./taps pairs 100000
        assert_json out.json '.assertions[0].verdict == "undecided" and .dropped > 0 and
            .dropped + .events == 200000'
    done
    monitor 1 --assert='t(Typo[i]) > 0' -- ./taps pairs
    assert_json out.json '.assertions[0].doubt == "the tap Typo never fired"'
}

test_taps_split_unevenly_need_global() {
    compile taps.c "${TAP_LIBRARY[@]}"
    monitor 1 --assert='t(In[i+1]) >= t(Out[i])' -- ./taps uneven
    assert_rule 0 'undecided 0 0 null'
    monitor 0 --global --assert='t(In[i+1]) >= t(Out[i])' -- ./taps uneven
    assert_rule 0 'holds 1000 0 null'
}

# Starts the monitor, as $monitor_pid, and returns once the first half of the run is stored.
start_paused_run() {
    compile taps.c "${TAP_LIBRARY[@]}"
    trap 'touch go; sleep 0.05' EXIT
    TMPDIR=$PWD objgrind monitor -o out.json --store=frames --frame=10ms --buffer=64K \
        --assert="$ORDERED" -- ./taps pause 2000 &
    monitor_pid=$!
    wait_until stored_checks_are 2000
}

stored_checks_are() {
    awk -F'\t' -v wanted="$1" '$2 == "checked" { sum += $4 } END { exit sum != wanted }' frames
}

test_a_killed_agent() {
    start_paused_run
    kill -9 "$(pgrep -P "$monitor_pid" -x objgrind-agent)"
    touch go
    wait "$monitor_pid" && fail "the rule passed"
    assert_rule 0 'undecided 2000 0 null'
    assert_json out.json '.agents_lost == 1 and .exit_status == 0'
}

test_a_killed_monitor() {
    start_paused_run
    assert_equal "$(stat -c %a objgrind-*)" 700 "mode of the sockets' folder"
    kill -9 "$monitor_pid"
    touch go
    wait_until test -e finished
    monitor 1 frames
    assert_rule 0 'undecided 2000 0 null'
}

test_a_signal_ends_the_wait_for_orphans() {
    compile taps.c "${TAP_LIBRARY[@]}"
    trap 'touch go; sleep 0.05' EXIT
    objgrind monitor -o out.json --store=frames --assert="$ORDERED" -- sh -c './taps pause & wait' &
    wait_until stored_checks_are 1000
    kill $!
    wait_until test -e out.json
    assert_rule 0 'undecided 1000 0 null'
    assert_json out.json '.exit_status == 143'
}

test_frames_lengthen_to_keep_the_bandwidth() {
    compile taps.c "${TAP_LIBRARY[@]}"
    monitor 0 --frame=1ms --bandwidth=8K --store=frames -- ./taps steady 2000
    assert_json out.json '[.frames[] | select(.name == "In")] |
        (map(.weight) | add) == 2000 and length > 2 and length < 100'
    # But for the last, no frame is larger than its share.
    awk -F'\t' '$2 == "frame" { bytes[$9] += length($0) - 1; if ($5 == 0) start[$9] = $8; last = $9 }
        END { for (end in bytes) if (end != last && bytes[end] > 8192 * (end - start[end]) / 1e9) exit 1 }' frames
    assert_equal "$(row measures 'In value' '.mean, .max')" '[1332333.5,3996001]'
}

# carry RECEIVER: over TCP, to a process whose clock is a second behind.
carry() {
    rm -f log
    objgrind monitor -o out.json --listen=127.0.0.1:0 --assert="$ORDERED" 2>log &
    local listener=$!
    wait_until grep -q port log
    # shellcheck disable=SC2016
    objgrind monitor --connect="127.0.0.1:$(awk '{ print $NF }' log)" -- sh -c \
        './taps send | OBJGRIND_CLOCK_OFFSET=$((OBJGRIND_CLOCK_OFFSET - 1000000000)) ./taps "$0"' "$1" ||
        kill "$listener"
    wait "$listener" || true
}

test_logical_clocks_order_agents_over_tcp() {
    compile taps.c "${TAP_LIBRARY[@]}"
    carry receive
    assert_rule 0 'holds 1000 0 null'
    carry receive-without-stamps
    assert_json out.json '.agents == 2 and .assertions[0].verdict != "holds"'
}

test_live_table_on_a_terminal() {
    need script
    compile taps.c "${TAP_LIBRARY[@]}"
    script -qec 'objgrind monitor -o out.json -- ./taps steady 3500' screen >/dev/null
    assert_contains screen 'Per second'
}

test_rules_about_simulated_misses() {
    compile requests.c "${TAP_LIBRARY[@]}"
    local options=(--simulate "${CACHES[@]}" --assert='DLmr(Reply[i]) - DLmr(Request[i]) <= 200'
        --measure='reads: Dr(Reply[i]) - Dr(Request[i])' --measure='clock: t(Reply[i]) - Ir(Reply[i])')
    monitor 1 "${options[@]}" -- ./requests
    assert_rule 0 'violated 10 1 7'
    assert_json out.json '.assertions[0].earliest[0].values | .[0].value - .[1].value == 300'
    assert_equal "$(row measures reads '.max - .min') $(row measures clock .max)" '[200] [0]'
    jq '.assertions, .measures' out.json >first
    monitor 1 "${options[@]}" -- ./requests
    jq '.assertions, .measures' out.json | cmp - first
    monitor 1 "${options[@]}" -- ./requests fork
    assert_json out.json '.agents == 2 and (.assertions[0].doubt | test("own simulated clock"))'
}

test_objects_misses_over_time() {
    compile requests.c "${TAP_LIBRARY[@]}"
    monitor 0 --simulate "${CACHES[@]}" --frame=10000 --run-option=--objgrind-out-file=profile -- ./requests
    assert_equal "$(row objects early '.L1_misses, .LL_misses')" '[200000,20000]'
    assert_json out.json '([.frames[] | select(.name == "early L1 misses")] |
        length > 50 and (map(.weight) | add) == 200000) and
        ([.frames[] | select(.name == "early L1 misses").start] | max) <=
        ([.frames[] | select(.name == "late L1 misses").start] | min)'
    objgrind report --format=json profile >report.json
    assert_equal "$(jq '[.objects[].L1_misses] | add' out.json)" \
        "$(jq '.totals | .D1mr + .D1mw' report.json)" "all misses"
}

run_tests "$@"
