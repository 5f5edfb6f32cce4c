#!/bin/bash
# `objgrind diff`, on edits of a profile whose sums are known, and on real runs.
# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/lib.sh"

OLD=$SOURCE_DIR/tests/fixtures/version1.profile

# edit SED_SCRIPT...: ./new is the old profile, edited.
edit() {
    sed -E "${@/#/-e}" "$OLD" >new
}

# The L1 read misses of u grow by 741, which is 20% of the 3705 in all.
WORSE='s/^(3 1 0    4000 0   0) 3000/\1 3741/'

compare() {
    objgrind diff --format=json "$@" >diff.json
}

# costs FILE EVENTS COUNTS: a profile of one row.
costs() {
    printf '%s\n' 'objgrind profile 1' '[run] source complete' '"simulation" 1' \
        '[functions] name' '"f"' '[instructions] function address' '0 1' \
        "[costs] instruction object $2" "0 - $3" '[end]' >"$1"
}

test_a_change_is_found_everywhere() {
    edit "$WORSE"
    compare "$OLD" new
    assert_json diff.json '.identical == false and .same_caches'
    assert_json diff.json '.totals[] | select(.event == "D1mr") | [.old, .new, .ratio] == [3705, 4446, 1.2]'
    assert_json diff.json '.objects[0] | [.name, .old.D1mr, .new.D1mr] == ["u", 3000, 3741]'
    assert_json diff.json '.loops[0] | [.site, .old.D1mr, .new.D1mr] == ["adi.c:102", 3700, 4441]'
    assert_json diff.json '.functions[0] | [.name, .old.D1mr, .new.D1mr] == ["kernel", 3705, 4446]'
    assert_json diff.json '[.objects[1:][], .loops[1:][], .functions[1:][] | .old == .new] | all'
    objgrind diff "$OLD" new >text
    assert_contains text 'locality worse'
    assert_equal "$(awk 'length > 100' text)" "" "long lines"
    objgrind diff "$OLD" new --table=objects >csv
    assert_contains csv 'name,old_name,old.Dr,'
}

test_gaps() {
    costs old 'Ir D1mr D1mw DLmr DLmw' '1000 90 10 10 0'
    costs new 'Ir D1mr D1mw DLmr DLmw D2mr D2mw' '1010 40 10 10 5 999 0'
    compare old new
    assert_json diff.json '[.gaps[].verdict] == ["mixed", "not measured", "same", "worse", "not measured"]'
    assert_json diff.json '[.gaps[0].measures[].result] == ["better", "not measured", "worse", "not measured"]'
    # 10 cycles for an L1 miss and 200 for an LL miss; only the new profile has an L2.
    assert_json diff.json '.gaps[3] | .estimated and (.measures[0] | [.old, .new] == [3000, 3500])'
    objgrind diff old new >text
    assert_contains text 'worse (estimated)'
}

test_gaps_from_pipeline_events() {
    costs old 'Ir Bc Bi Bcm Bim Vec TLBm Stall' '1000 90 10 8 2 100 50 700'
    costs new 'Ir Bc Bi Bcm Bim Vec TLBm Stall' '500 90 30 8 2 100 20 600'
    compare old new
    assert_json diff.json '[.gaps[1, 2, 4].verdict] == ["worse", "better", "better"]'
    assert_json diff.json '[.gaps[1, 2, 4].measures[].new] == [120, 10, 500, 0.2]'
    assert_json diff.json '[.gaps[].verdict] == ["better", "worse", "better", "better", "better"]'
    assert_json diff.json '[.gaps[].measures[].new | values] == [20, 120, 10, 500, 600, 0.2]'
    assert_json diff.json '.gaps[3].estimated'
}

test_objects_named_by_site_follow_their_lines() {
    edit 's/"u" heap/"adi.c:138" heap/' 's/"unused" heap/"adi.c:140" heap/'
    sed 's/140/142/g; s/138/140/g; s/ 102$/ 104/; s/ 100$/ 102/; s/ 64 128 / 65 130 /' new >moved
    compare new moved
    assert_json diff.json '.identical'
    assert_json diff.json '.objects[] | select(.name == "adi.c:140") | .old_name == "adi.c:138"'
    assert_json diff.json '.loops[] | select(.site == "adi.c:102") | .old_site == "adi.c:100"'
}

test_objects_fall_back_to_identity_and_site() {
    edit 's/"u" heap/"renamed" heap/' 's/"table" static "int.1024." 0 12/"other" static - 0 13/'
    compare "$OLD" new
    assert_json diff.json '.objects[] | select(.name == "renamed") | .old_name == "u"'
    assert_json diff.json '[.objects[0, 1] | [.name, .old.Dr, .new.Dr]] ==
        [["other", null, 4010], ["table", 4010, null]]'
    local identify='s/born died$/& identity/; s/ 4096 1 0 9000$/& "same"/; /^[013] "[a-z]+" (heap|stack)/s/$/ -/'
    sed -E "$identify" "$OLD" >old
    sed -Ei "$identify" new
    compare old new
    assert_json diff.json '.identical'
}

test_gate() {
    edit "$WORSE" 's/"u" heap/"u|<b>*@x" heap/'
    objgrind diff "$OLD" new --fail-above=D1mr:20% --fail-above 'Ir : 0 %' >passed.md
    assert_contains passed.md '### Passed'
    assert_fails 1 '1 of 2 limits' objgrind diff "$OLD" new --fail-above={D1mr:19.99%,DLm:0%}
    assert_contains failed.out \
        '| D1mr | 3705 | 4446 | +20.00% | +19.99% | FAILED | u\|\<b\>\*@&#8288;x | adi.c:102 | kernel |'
    assert_fails 1 limits objgrind diff "$OLD" "$OLD" --fail-above=Stall:-1% -o gate.json
    assert_json gate.json '.passed == false and .limits[0].limit == -0.01'
    objgrind diff new "$OLD" --fail-above=D1mr:-16% --format=text >text
    assert_equal "$(head -1 text)" 'Passed: within every limit'

    costs old D1mr 0
    costs new D1mr 1
    assert_fails 1 limits objgrind diff old new --fail-above=D1mr:1000%
}

test_refusals() {
    local limit
    for limit in D1mr D1mr:2 D1mr:% :2% D1mr:nan% D1mr:2%x D1mr:2,5%; do
        assert_fails 2 'is not an event and a percentage' objgrind diff "$OLD" "$OLD" --fail-above=$limit
    done
    assert_fails 2 "'L1' is not one of D1m, D2m, DLm, Ir," objgrind diff "$OLD" "$OLD" --fail-above=L1:2%
    assert_fails 2 usage objgrind diff "$OLD"
    edit 's/4242 1$/4242 0/' 's/"D1" 49152/"D1" 24576/'
    assert_fails 2 'new profile is incomplete' objgrind diff "$OLD" new --fail-above=Ir:2%
    objgrind diff "$OLD" new >text
    assert_contains text 'different caches'
    costs old Ir 1
    costs new Dr 1
    assert_fails 2 'old profile did not measure D2m' objgrind diff old "$OLD" --fail-above=D2m:2%
    assert_fails 2 'no event in common' objgrind diff old new
}

test_two_runs_differ_by_nothing() {
    compile versions.c
    profile -- ./versions
    mv profile first
    profile -- ./versions
    compare first profile --fail-above=Ir:0%
    assert_json diff.json '.identical and ([.objects[], .loops[], .functions[] | .old == .new] | all)'
    objgrind diff first profile >text
    assert_contains text 'differ by nothing'
}

test_a_rebuild_with_moved_lines() {
    TEST_CC=gcc compile versions.c
    profile -- ./versions
    mv profile first
    TEST_CC=gcc compile versions.c -DSECOND
    mv versions renamed
    profile -- ./renamed
    compare first profile
    assert_json diff.json '[.objects[] | select(.name | startswith("renamed")) | .old] | any and all'
    # By rows one read in 8 misses L1, and by columns every one.
    assert_json diff.json '.objects[0] | [.name, .old.D1mr, .new.D1mr] == ["grid", 32768, 262144]'
    assert_json diff.json '.functions[0].name == "work"'
    assert_json diff.json '[.loops[] | select(.function == "work" and .site != "(no loop)") |
        [.old_site, .site | ltrimstr("versions.c:")]] | sort ==
        [[null, "1000"], ["102", "1007"], ["104", "1009"], ["105", "1010"]]'
}

run_tests "$@"
