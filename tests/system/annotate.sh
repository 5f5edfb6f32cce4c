#!/bin/bash
# `objgrind annotate`.
# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/lib.sh"

FIXTURE=$SOURCE_DIR/tests/fixtures/version1.profile
WORST='plate[row][column] += conductivity[row] * (plate[row - 1][column] - plate[row][column]);'

profile_heat() {
    mkdir src
    cp "$SOURCE_DIR/docs/examples/heat.c" src
    gcc -g -O2 src/heat.c -o heat
    profile -- ./heat >/dev/null
    LINE=$(grep -nF "$WORST" src/heat.c | cut -d: -f1)
}

test_lines_have_their_exact_counts_and_objects() {
    profile_heat
    objgrind annotate profile --format=json >lines.json
    assert_equal "$(jq -r '.lines[0] | [.site, .function, .events.Dw, .objects[].name] | join(" ")' lines.json)" \
        "heat.c:$LINE sweep_columns $((8 * 255 * 1024)) plate conductivity"
    assert_equal "$(jq -r '.lines[0].text' lines.json)" "            $WORST"
    local event
    for event in Ir Dr D1mr DLmw; do
        assert_equal "$(jq "[.lines[].events.$event] | add" lines.json)" "$(jq ".totals.$event" report.json)"
    done
    objgrind annotate profile --format=json --object=conductivity >lines.json
    assert_json lines.json '[.lines[].objects[].name] | unique == ["conductivity"]'
}

test_text_shows_the_worst_lines_in_place_or_a_whole_file() {
    profile_heat
    objgrind annotate profile --top=1 --context=1 >text
    assert_equal "$(awk 'at { print substr($0, at, 4) } /Line  Source/ { at = index($0, "Line") }' text | xargs)" \
        "$((LINE - 1)) $LINE $((LINE + 1))"
    assert_contains text "$WORST"
    assert_contains text "^ plate: L2 conflict"
    objgrind annotate profile src/heat.c >text
    assert_contains text "  1  /*"
    assert_contains text "$(wc -l <src/heat.c)  }"
    mv profile objgrind.out.1
    objgrind annotate src/heat.c | cmp - text
    objgrind annotate heat.c | cmp - text
}

test_sources_may_move_change_or_be_missing() {
    profile_heat
    objgrind annotate profile >before
    mkdir -p elsewhere
    mv src elsewhere
    objgrind annotate profile >text
    assert_contains text "--source-dir=FOLDER"
    assert_contains text "heat.c:$LINE"
    objgrind annotate profile --source-dir=elsewhere | cmp - before
    objgrind annotate profile elsewhere/src/heat.c | grep -F "$WORST"

    mkdir src
    { printf '\xef\xbb\xbf' && sed 's/^        /\t/; s/$/\r/' elsewhere/src/heat.c; } >src/heat.c
    touch -r profile src/heat.c
    objgrind annotate profile | cmp - before
    touch -d '1 minute' src/heat.c
    objgrind annotate profile >text
    assert_contains text "has changed since the run"
    rm src/heat.c
    mkfifo src/heat.c
    objgrind annotate profile >text
    assert_contains text "is not a file"
}

# gcc ends a line at a lone CR too. A tab stop counts characters, not bytes.
test_lines_are_numbered_and_spaced_as_an_editor_has_them() {
    printf 'volatile int x;\rint main(void)\r{\r/*é*/\tx = 1;\r}\r' >mac.c
    gcc -g -O2 mac.c -o mac
    profile -- ./mac
    objgrind annotate profile --format=json --object=x >lines.json
    assert_equal "$(jq -r '.lines[0] | "\(.line):\(.text)"' lines.json)" '4:/*é*/   x = 1;'
}

test_code_without_lines_is_listed_by_function() {
    objgrind annotate "$FIXTURE" --format=json >lines.json
    assert_json lines.json '[.lines[:3][] | [.site, .line, .events.D1mr + .events.D1mw]] ==
        [["adi.c:103", 103, 3000], ["libc.so.6+0x9000", null, 50], ["util.h:7", 7, 700]]'
}

test_bad_requests_are_refused() {
    assert_fails 2 "other.c is no profile, and no source file" objgrind annotate "$FIXTURE" other.c
    assert_fails 2 "objgrind.out.9" objgrind annotate objgrind.out.9
    assert_fails 2 "--context" objgrind annotate "$FIXTURE" --context=-1
    sed 's|/src/util.h|/lib/adi.c|' "$FIXTURE" >twins
    assert_fails 2 "adi.c may be /src/adi.c or /lib/adi.c" objgrind annotate twins adi.c
    echo 'int a;' >util.h
    assert_fails 2 "is an input" objgrind annotate "$FIXTURE" util.h -o util.h
}

run_tests "$@"
