#!/bin/bash
# `objgrind export`, read back by the tools that it is for; and awkward names in every format.
# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/lib.sh"

FIXTURE=$SOURCE_DIR/tests/fixtures/version1.profile
TOOLS=$(sed -n 's/^VALGRIND_TOOL_DIR = //p' "$BUILD_DIR/Makefile")

# annotated FILE EVENT: what cg_annotate lists, without commas. It must not warn.
annotated() {
    "${VALGRIND%/*}/cg_annotate" --auto=no --show="$2" --sort="$2" "$1" 2>warnings | tr -d ,
    assert_equal "$(<warnings)" "" "warnings of cg_annotate"
}

in_viewer() {
    need node
    node "$SOURCE_DIR/tests/system/dhat_viewer.js" "$TOOLS/dh_view.js" "$1"
}

first_count() {
    grep -m1 -E "$1" | grep -oE '[0-9]+' | sed -n 1p
}

test_cg_annotate_finds_what_cachegrind_itself_counts() {
    gcc -g -O2 "$SOURCE_DIR/docs/examples/heat.c" -o heat
    local caches=("--I1=32768,8,64" "--D1=32768,8,64" "--LL=2097152,16,64") event
    objgrind run -q --model=cachegrind "${caches[@]}" -- ./heat
    "$VALGRIND" -q --tool=cachegrind --cache-sim=yes "${caches[@]}" --cachegrind-out-file=theirs ./heat
    objgrind export -o ours
    for event in Ir Dr Dw D1mr; do
        annotated ours "$event" >ours.txt
        annotated theirs "$event" >theirs.txt
        assert_near "$(first_count sweep_columns <ours.txt)" "$(first_count sweep_columns <theirs.txt)" 0.1 "$event"
    done
    objgrind export --by=object -o objects
    annotated objects Dw >objects.txt
    assert_equal "$(first_count ':plate' <objects.txt)" $((8 * (255 * 1024 + 256 * 1023) + 256))
    "${VALGRIND%/*}/cg_merge" -o twice ours ours
    annotated twice Dw >twice.txt
    assert_equal "$(first_count sweep_columns <twice.txt)" $((2 * 8 * 255 * 1024))
}

test_dhats_viewer_shows_objects_and_their_loops() {
    objgrind export "$FIXTURE" -o dhat.json
    in_viewer dhat.json >page
    assert_contains page "Command: ./adi 512"
    assert_contains page "3,050 D1m"
    assert_contains page "#1: u (heap, adi.c:138)"
    assert_contains page "#2: loop at adi.c:102 in kernel"
    ! grep -E 'NaN|undefined' page || fail "the viewer misses something"
    objgrind export "$FIXTURE" --format=dhat --event=D2m --function=kernel >dhat.json
    in_viewer dhat.json >page
    assert_contains page "2,000 D2m (100%"
    jq 'del(.te)' dhat.json >broken.json
    assert_fails 1 "missing a field: te" in_viewer broken.json
}

test_xml_holds_what_json_does() {
    objgrind export "$FIXTURE" -o profile.xml
    assert_equal "$(xmllint --xpath 'concat(/objgrind/@command, " ", sum(/objgrind/objects/row/events/@D1mr),
        " ", sum(/objgrind/lines/row/events/@D1mr), " ", //loops/row[1]/objects/row[2]/@name)' profile.xml)" \
        "./adi 512 $(objgrind report "$FIXTURE" --format=json | jq -r '.totals | "\(.D1mr) \(.D1mr)"') table"
}

test_bad_requests_are_refused_and_lose_nothing() {
    cp "$FIXTURE" p
    assert_fails 2 "'csv' is not cachegrind, dhat or xml" objgrind export p --format=csv
    assert_fails 2 "no event 'Ir'" objgrind export p --format=dhat --event=Ir
    assert_fails 2 "only to --format=dhat" objgrind export p --event=Dr
    assert_fails 2 "would be replaced" objgrind export p -o p
    assert_fails 2 "cannot write" objgrind export p --format=xml -o /dev/full
    cmp p "$FIXTURE"
}

# shellcheck disable=SC2016 # The backticks are the name's own
test_awkward_names_stay_text() {
    local stored='=1+\\"a\\" `b` <c>\&]]>\\x1b[31m\\xff\\xef\\xbf\\xbf\\x0afn=d' command
    local shown='=1+"a" `b` <c>&]]>\x1b[31m\xff\xef\xbf\xbf\x0afn=d'
    sed -E "s/\"(u|kernel|\.\/adi 512|\/src\/adi\.c)\"/\"$stored\"/" "$FIXTURE" >p

    for command in report annotate; do
        objgrind "$command" p --format=csv | grep -F "\"'${shown//\"/\"\"}" >/dev/null
        objgrind "$command" p --format=json | jq -e '[.. | strings | select(endswith("\nfn=d"))] != []'
        TERM=xterm NO_COLOR=1 script -qec "objgrind $command p" /dev/null >screen
        ! grep $'\e\\|^fn=' screen || fail "$command lets a name control the terminal"
    done

    objgrind export p -o p.xml
    assert_equal "$(xmllint --xpath 'string(/objgrind/objects/row/@name)' p.xml)" "$shown"
    objgrind export p -o p.cachegrind
    assert_equal "$(grep -c '^fn=d' p.cachegrind)" 0
    annotated p.cachegrind D1mr >listed
    assert_contains listed "$shown"
    objgrind export p -o p.json
    in_viewer p.json >page
    assert_contains page "#1: $shown (heap"
}

run_tests "$@"
