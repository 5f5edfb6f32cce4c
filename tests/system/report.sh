#!/bin/bash
# `objgrind report` and `objgrind merge`, on a profile whose sums are known.
# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/lib.sh"

FIXTURE=$SOURCE_DIR/tests/fixtures/version1.profile

# report_of SED_SCRIPT [OPTIONS]: writes ./edited from the fixture, and its report to ./out.
report_of() {
    sed -e "$1" "$FIXTURE" >edited
    objgrind report "${@:2}" edited >out
}

test_text_leads_with_the_answer() {
    report_of ''
    assert_equal "$(head -1 out)" "./adi 512: L1 48 KiB 12-way, L2 1 MiB 16-way, LL 32 MiB 16-way"
    # u costs 30500 + 61500 + 10000 of 109290.
    assert_contains out "u has 93% of the miss cost: mostly L2 conflict misses"
    grep -Eq '^u +double\[512\]\[512\] +adi.c:138 +3050 +2050 +50 +93% +L2 conflict +adi.c:102$' out
    assert_contains out "1 more, with 0.2% of the miss cost"
    grep -Eq '^libc.so.6\+0x9020 +memset +50 ' out
    assert_contains out "10 L1 + 30 L2 + 200 LL"
    assert_equal "$(grep -Ec 'incomplete|debug information|unused' out)" 0
    report_of '' --top=4
    grep -Eq '^stack .* in main$' out
    grep -Eq '^\(no loop\) +main +1 +1 +1 ' out
}

test_json_has_the_promised_keys_and_sums() {
    report_of '' --format=json
    assert_json out 'keys == ["caches", "complete", "loops", "objects", "source", "totals"]'
    assert_json out '.caches[1] == {name: "D1", bytes: 49152, ways: 12, line: 64, traits: null}'
    assert_json out '.objects[0] | del(.events) == {name: "u", kind: "heap",
        type: "double[512][512]", site: "adi.c:138", bytes: 2097152, blocks: 1}'
    assert_json out '.loops[0] | [.site, .function, .events.Ir, (.objects | map(.name, .events.D1mr))]
        == ["adi.c:102", "kernel", 8000, ["u", 3000, "table", 700]]'
    assert_json out '[.totals.Dw, ([.objects[].events.Dw] | add), ([.loops[].events.Dw] | add)]
        == [401, 401, 401]'
    assert_json out '.objects | map(.name) == ["u", "table", "stack", "unused"]'
}

test_top_and_csv() {
    report_of '' --top 1
    assert_contains out "2 more, with 6.7% of the miss cost; --top=3 lists them."
    report_of '' --top=2 -o report.csv
    assert_equal "$(cut -d, -f1,5,7 report.csv | xargs)" "name,bytes,Dr u,2097152,4000 table,4096,4010"
    report_of '' --table=loops.objects
    assert_contains out "adi.c:102,kernel,table,4000,0,700,"
}

test_what_is_missing_is_said_once() {
    report_of 's/4242 1$/4242 0/; s/"ab12" 1/"ab12" 0/'
    assert_equal "$(grep -c 'This profile is incomplete' out)" 1
    assert_equal "$(grep -c 'adi has no debug information' out)" 1
}

test_long_names_push_out_the_lesser_levels() {
    report_of 's/"u"/"Simulation::pressure_field"/'
    grep -Eq '^Simulation::pressure_field +double\[512\]\[512\] +adi.c:138 +2050 +93%' out
}

test_the_log_of_a_run_names_the_worst_loop() {
    compile transpose.c
    profile -- ./transpose
    # 512 * 512 reads down the columns, and 512 * 512 / 8 lines written.
    grep -Eq " 295K +295K .* transpose.c:$(line_of transpose.c 'for (int j')$" log
}

test_no_l2() {
    local without='/^"L2"/d; /^\[c/s/ \([ID]\)2/ Old\1/g'
    report_of "$without"
    assert_contains out "10 L1 + 200 LL"
    assert_equal "$(grep -c L2 out)" 0
    report_of "$without" --format=json
    assert_json out '.totals | has("D2mr") == false and .DLmw == 51'
}

test_a_file_from_windows_reads_the_same() {
    report_of '1s/^/\xef\xbb\xbf/; s/$/\r/' --format=json
    objgrind report --format=json "$FIXTURE" | cmp - out
}

test_the_newest_profile_is_the_default() {
    assert_fails 2 "has no profile" objgrind report
    cp "$FIXTURE" objgrind.out.9
    touch -d '1 hour ago' objgrind.out.9
    sed 's/adi 512/adi 1024/' "$FIXTURE" >objgrind.out.10
    objgrind report -o objgrind.out.10.html
    assert_contains objgrind.out.10.html "<title>./adi 1024</title>"
    objgrind report | grep -F "./adi 1024" >/dev/null
}

test_bad_usage_is_one_line_and_loses_nothing() {
    cp "$FIXTURE" p
    assert_fails 2 "--format: 'yaml' is not text, json, csv, html, markdown or xml" objgrind report p --format=yaml
    assert_fails 2 "'--colour' is an unknown" objgrind report p --colour
    assert_equal "$(wc -l <failed.err)" 1
    assert_fails 2 "--top needs a value" objgrind report p --top
    assert_fails 2 "--top must be at least 1" objgrind report p --top=0
    assert_fails 2 "objgrind merge" objgrind report p p
    assert_fails 2 "cannot read absent: No such file" objgrind report absent
    assert_fails 2 "cannot read .: Is a directory" objgrind report .
    assert_fails 2 "cannot write no/file" objgrind report p -o no/file
    assert_fails 2 "p is a profile" objgrind report "$FIXTURE" -o p
    assert_fails 2 "./p is an input" objgrind merge p p -o ./p
    assert_fails 2 "usage: objgrind merge" objgrind merge p
    head -40 p >short
    assert_fails 2 "short:40: the profile is cut short" objgrind merge p short -o sum
    cmp p "$FIXTURE"
    assert_equal "$(find . -name '*sum*')" ""
}

test_merged_ranks_show_their_spread() {
    sed 's/^3 1 0    4000 0   0 3000 0   0   200 2800 0 0 2000/3 1 0 4000 0 0 3000 0 0 200 2800 0 0 500/
         s/"table"/"other"/; s/4242 1$/4243 0/' "$FIXTURE" >second
    objgrind merge "$FIXTURE" second -o two
    objgrind merge two "$FIXTURE" -o three
    objgrind report three >out
    assert_contains out "summed over 3 ranks"
    grep -Eq '^u +L2 misses +550 +1550 +2050 +1.32$' out
    objgrind report --format=json three >out
    assert_json out '.ranks == 3 and .complete == false and .totals.D2mr == 4500'
    assert_json out '.spread[] | select(.object == "other" and .measure == "D1mr")
        | [.min, .mean, .max] == [0, 235, 705]'
}

test_merge_refuses_unlike_profiles() {
    sed 's/"D1" 49152 12/"D1" 32768 8/' "$FIXTURE" >small
    assert_fails 2 "cannot merge small: the caches differ: its D1 is 32768,8,64" \
        objgrind merge "$FIXTURE" small -o sum
    sed '/^"L2"/d' "$FIXTURE" >flat
    assert_fails 2 "its L2 is none" objgrind merge "$FIXTURE" flat -o sum
    sed 's/"simulation"/"timer"/' "$FIXTURE" >sampled
    assert_fails 2 "its source is 'timer'" objgrind merge "$FIXTURE" sampled -o sum
}

run_tests "$@"
