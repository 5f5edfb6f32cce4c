#!/bin/bash
# --format=html: what the file holds, and what a browser makes of it.
# shellcheck source=tests/system/pictures_lib.sh
. "$(dirname "$0")/pictures_lib.sh"
# shellcheck source=tests/system/browser.sh
. "$(dirname "$0")/browser.sh"

# object_table TITLE: from ./page.html, a row on each line.
object_table() {
    sed -n "/class=object-table>{\"title\":\"$1\"/,/<\/script>/p" page.html |
        sed 's/^<script[^>]*>//; s/<\/script>//' | jq -r '.rows[] | map(tostring) | join("|")'
}

test_the_page_stands_alone_and_leads_with_findings() {
    objgrind report "$FIXTURE" -o page.html
    assert_equal "$(sed -En 's/^<h[12][^>]*>([^<]*).*/\1/p' page.html | head -5 | paste -sd,)" \
        "./adi 512,Findings,Objects,Loops,Totals"
    assert_contains page.html "L1 48 KiB 12-way"
    assert_contains page.html "1. Object u has 93% of the miss cost: mostly L2 conflict misses"
    assert_contains page.html "default-src 'none'"
    assert_equal "$(grep -Ec "(src|href) ?= ?[\"']([^#d]|d[^a])|url\([^#]|@import" page.html)" 0 "outside references"
}

test_an_objects_loops_add_up_to_it() {
    objgrind report "$FIXTURE" -o page.html
    assert_equal "$(object_table Loops | head -2)" "u|adi.c:102|kernel|3000|2000|0|82%|L2 conflict
0|libc.so.6+0x9020|memset|50|50|50|11%|LL cold"
    # One object in 30 functions, with 30K to 1K misses: the last ten sum to 55K.
    named_profile f{1..30} | sed -E 's/^([0-9]+) [0-9]+ 100000/\1 0 100000/' >spread
    objgrind report spread -o page.html
    assert_equal "$(object_table 'Source lines' | sed -n '1p; 21,$p')" "f1|f1:7|f1|30.0K|6%|L1
0|(10 more)||55.0K|12%|L1"
}

test_lines_are_quoted_unless_refused_or_changed_since() {
    named_profile a.c >profile
    printf '%s\n' {1..6} '    if (a < b) puts("</script>");' >a.c
    touch -r profile a.c
    objgrind report profile -o page.html
    assert_equal "$(object_table 'Source lines')" 'a.c|a.c:7|a.c|1000|100%|L1|if (a < b) puts("</script>");'
    objgrind report profile --source=no -o page.html
    assert_equal "$(object_table 'Source lines')" 'a.c|a.c:7|a.c|1000|100%|L1'
    touch -d '1 hour' a.c
    objgrind report profile -o page.html
    assert_equal "$(object_table 'Source lines')" 'a.c|a.c:7|a.c|1000|100%|L1'
    mkdir moved && mv a.c moved
    objgrind report profile --source-dir=moved -o page.html
    assert_contains page.html puts
}

test_other_commands_have_the_script_and_their_plots() {
    need gnuplot
    printf '%s\n' name,bytes,load_misses a,8K,100 >objects.csv
    objgrind place --objects=objects.csv --memories=hbm-ddr -o page.html
    assert_equal "$(grep -c '^<figure><svg' page.html)" 2
    assert_contains page.html "new LiveTable"
}

# browse: runs page_driver.js on ./page.html, and leaves what it saw in ./seen.json.
browse() {
    find_browser >/dev/null || skip "neither chromium-headless-shell nor chromium is installed"
    run_in_browser page.html "$SOURCE_DIR/tests/system/page_driver.js" >dom
    ! grep CONSOLE browser.log || fail "the page has errors"
    sed -n 's/.*>SEEN \(.*\) END<.*/\1/p' dom >seen.json
    [[ -s seen.json ]] || fail "the driver did not finish: $(tail -5 browser.log)"
}

# seen FILTER: it must hold, with the objects' names as $names, worst first.
seen() {
    jq -e --slurpfile names names.json "$1" seen.json >/dev/null || fail "$1 fails on $(head -c 3000 seen.json)"
}

# shellcheck disable=SC2016 # These variables are jq's
test_a_browser_sorts_filters_and_opens_and_names_stay_text() {
    local names=("${ODD_NAMES[@]}" plain{1..24})
    printf '%s\n' "${names[@]}" | jq -R . >names.json
    named_profile "${names[@]}" >odd
    objgrind report odd -o page.html
    browse
    seen '.first == $names[:15] and .byMisses == .first and .all == $names'
    # Sizes grow from 600 B to 23.4 KiB as the misses fall.
    seen '.bySize == ($names | reverse[:15]) and .bySizeReversed == .first'
    seen '.filtered == ["plain2", "plain20", "plain21", "plain22", "plain23", "plain24"]'
    seen '.unfiltered == .byName and .byName != .first'
    seen '.opened[0] == ["Loop|Function|L1|Share|Mostly", "(no loop)|\($names[0])|40.0K|5%|L1",
        "Line|Function|L1|Share|Mostly", "\($names[0]):7|\($names[0])|40.0K|5%|L1"]'
    seen '[.opened[][1] | split("|")[1]] == $names and .leftOpen == []'
    seen '.strays == 0 and .title == .headings[0] and (.title | startswith("./app \($names[0])"))'
    seen '(.findings[0] | contains($names[0])) and (.overflows | not)'
    ! command -v gnuplot >/dev/null || seen '$names[:8] - .plotted == []'
    [[ ! -e ran ]] || fail "a name was run"
}

run_tests "$@"
