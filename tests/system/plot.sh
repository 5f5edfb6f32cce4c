#!/bin/bash
# objgrind plot: the numbers that each kind draws, its formats, and names that must stay text.
# shellcheck source=tests/system/pictures_lib.sh
. "$(dirname "$0")/pictures_lib.sh"

# draw KIND ARGUMENTS...: keeps ./kept.dat, and draws ./out.svg and ./out.txt with no complaint.
draw() {
    need gnuplot
    objgrind plot "$@" --save=kept -o out.svg
    xmllint --noout out.svg
    gnuplot kept.gp 2>complaints
    assert_equal "$(cat complaints)" "" "what gnuplot says of $1"
    cmp kept.svg out.svg
    objgrind plot "$@" >out.txt
    assert_between "$(wc -L <out.txt)" 40 100 "width of $1"
}

# block N: the rows of that block of ./kept.dat, as "a b, c d".
block() {
    awk -v RS= -v n="$1" 'NR == n + 1' kept.dat | grep -v '^#' | tr '\t' ' ' | paste -sd, | sed 's/,/, /g'
}

test_objects_and_heatmap_draw_the_profiles_counts() {
    draw objects "$FIXTURE"
    assert_equal "$(block 0)" '0 "u", 1 "(1 more)"'
    assert_equal "$(block 1) / $(block 2)" "0 0 50, 1 0 1 / 0 50 2050" "cold / conflict"
    assert_contains out.svg "L2 misses by object"
    draw objects "$FIXTURE" --level=L1 --top=2 --titles=no
    assert_equal "$(block 0)" '0 "u", 1 "table", 2 "(1 more)"'
    assert_equal "$(grep -c 'by object' out.svg)" 0
    named_profile f{1..40} >many
    draw objects many --object=f40
    assert_equal "$(block 0) / $(block 1)" '0 "f40" / 0 0 1000'
    # The worst function has only the first object, and the worst object is in the other three.
    named_profile f{1..4} | sed -E 's/^([1-3]) [1-3] 100000/\1 1 100000/' >apart
    draw heatmap apart --top=1
    assert_equal "$(block 0) / $(block 2)" '0 "f1" / 0 0 4000 "4K"'
    draw heatmap "$FIXTURE" --level=L1 --top=2
    assert_equal "$(block 1)" '0 "adi.c:102 in kernel", 1 "libc.so.6+0x9020 in memset"'
    assert_equal "$(block 2)" '0 0 3000 "3K", 1 0 700 "700", 0 1 50 "50"'
    grep -Eq 'adi.c:102 in kernel \| +█ 3K +░ 700$' out.txt
}

test_one_run_gives_sets_distances_fields_and_curves() {
    compile plotted.c
    profile --detail=yes --trace=yes -- ./plotted
    # 100 walks over 32 lines of one set, which has 8 ways.
    draw sets profile --top=1
    assert_equal "$(block 0 | tr , '\n' | awk '$2 > 100 { print $1, $2 } END { print NR }' | xargs)" "0 3200 64"
    draw distances profile --top=1
    assert_near "$(block 2 | awk -F '[ ,]' '{ print $2 }')" 3200 1 "misses at a distance of 0"
    draw fields profile --top=1
    assert_equal "$(block 1)" '0 "hot  +0", 1 "cold  +8"'
    assert_equal "$(block 2)" '0 0 1 "100%", 1 0 1 "100%"'
    # The 32 lines fit in 2 KiB.
    draw curves objgrind.trace.* --top=64
    assert_equal "$(awk '/^# "strided"/, /^$/' kept.dat | grep -E '^(1024|4096)\s' | xargs)" "1024 3200 4096 32"
    objgrind report profile -o page.html
    assert_contains page.html '["records","hot","0","8 B","2048","2048",'
    assert_contains page.html "Set pressure: $(site_of plotted.c 'the walk')"
}

test_misses_over_time_add_up() {
    need gnuplot
    compile plotted.c
    objgrind plot time "${CACHES[@]}" --level=L1 --frame=10000 --top=3 --store=frames -o run.svg -- ./plotted
    draw time frames --level=L1 --top=3
    cmp run.svg out.svg
    assert_near "$(awk '/^# "strided"/, /^$/ { if ($1 + 0 > x) { sum += ($1 - x) * $2 / 1000; x = $1 } }
        END { print sum }' kept.dat)" 3200 1 "the area under the line"
}

test_ranges_are_each_threads_part() {
    compile threads/parallel.c -fopenmp
    OMP_NUM_THREADS=2 OMP_SCHEDULE=static profile --detail=yes -- ./parallel stencil 64
    draw ranges profile --top=1
    assert_equal "$(block 0)" '0 "thread 1", 1 "thread 2"'
    assert_equal "$(block 1)" "$(objgrind threads profile --format=json |
        jq -r '.ranges[0].threads | to_entries | map("\(.key) \(.value.from) \(.value.to)") | join(", ")')"
}

test_placement_and_its_sweep() {
    printf '%s\n' name,bytes,load_misses a,8K,100 b,8K,30 >objects.csv
    echo '<memories><memory name="near" size="8K" load-latency="10"/>
        <memory name="far" size="1M" load-latency="50"/></memories>' >memories.xml
    local problem=(--objects=objects.csv --memories=memories.xml)
    draw placement "${problem[@]}"
    assert_equal "$(block 1) / $(block 2)" "0 0 100 / 1 0 30" "near / far"
    [[ $(block 4) == "0 0 6500, 1 0 2500, "* ]] || fail "stalls: $(block 4)"
    draw sweep "${problem[@]}" --sweep=near:0,8K,16K
    assert_equal "$(block 0)" "0 6500, 8192 2500, 16384 1300"
    assert_fails 2 "nothing to plot: give --sweep=MEMORY" objgrind plot sweep "${problem[@]}"
}

test_validation_sets_samples_beside_shares() {
    named_profile a b c >simulated
    sed 's/"simulation"/"timer"/; s/ Dr D1mr D1mw/ Samples/; s/ 100000 .*/ 100/' simulated >sampled
    draw validation simulated sampled
    assert_equal "$(block 1 | cut -d, -f1)" "0 0 0.5"
    [[ $(block 2) =~ ^0.333[0-9]*\ 0\ 0.28[0-9]*\ 0.38 ]] || fail "a third of 300: $(block 2)"
    draw objects sampled
    assert_equal "$(block 1)" "0 0 100, 1 0 100, 2 0 100"
}

test_frames_show_rates_and_measures() {
    printf '%s\n' tap,time In,{0,10,20,30} Out,{15,25,50,60} >events.csv
    draw frames --events=events.csv --frame=100 --measure='delay: t(Out[i]) - t(In[i])'
    [[ $(block 2) == "0 15 30, "* && $(block 3) == "0 22.5, "* ]] || fail "delay: $(block 2); $(block 3)"
    assert_contains out.txt "delay over time"
}

test_formats_and_widths() {
    need gnuplot
    objgrind plot objects "$FIXTURE" --width=1000 -o out.PNG
    assert_equal "$(head -c4 out.PNG | tail -c3) $(od -An --endian=big -tu4 -j16 -N4 out.PNG | xargs)" "PNG 1000"
    assert_equal "$(objgrind plot objects "$FIXTURE" --format=pdf | sed -n '1s/-.*//p')" %PDF
    assert_between "$(objgrind plot objects "$FIXTURE" --width=60 | wc -L)" 50 60
}

# svg_texts FILE: each of its texts on a line.
svg_texts() {
    python3 -c 'import sys, xml.etree.ElementTree as tree
for text in tree.parse(sys.argv[1]).iterfind(".//{*}text"): print("".join(text.itertext()).strip())' "$1"
}

test_names_stay_text() {
    named_profile "${ODD_NAMES[@]}" >odd
    local kind name
    for kind in objects heatmap; do
        draw "$kind" odd --top=64
        objgrind plot "$kind" odd --top=64 -o out.png
        objgrind plot "$kind" odd --top=64 --width=1400 -o out.svg
        svg_texts out.svg >texts
        for name in "${ODD_NAMES[@]}"; do
            name=${name/'&#x'/'&\x23x'}
            grep -qxF -- "${name/']]>'/']]\x3e'}" texts || fail "$kind lacks $name: $(cat texts)"
        done
    done
    assert_equal "$(grep -Ec '[`@]|"=' kept.dat)" 0 "lines of data with a backtick, macro or formula"
    # Titles and legends are in the script.
    # shellcheck disable=SC2016
    name='`touch ran`@data_x'
    echo "<memories><memory name='$name' size='1M' load-latency='9'/></memories>" >memories.xml
    printf '%s\n' name,bytes,load_misses a,8K,100 >objects.csv
    draw placement --objects=objects.csv --memories=memories.xml
    svg_texts out.svg | grep -xF "$name" >/dev/null
    objgrind plot sweep --objects=objects.csv --memories=memories.xml --sweep="$name:8K,16K" --save='<touch ran;'
    gnuplot './<touch ran;.gp'
    svg_texts '<touch ran;.svg' | grep -xF "Size of $name" >/dev/null
    [[ ! -e ran ]] || fail "a name was run"
}

test_without_gnuplot_only_the_picture_is_lost() {
    echo old >out.svg
    assert_fails 2 "plots need gnuplot" without_gnuplot plot objects "$FIXTURE" -o out.svg
    assert_equal "$(cat out.svg)" old
    without_gnuplot plot objects "$FIXTURE" --save=kept
    assert_equal "$(block 2)" "0 50 2050"
    without_gnuplot report "$FIXTURE" -o page.html
    assert_equal "$(grep -c 'Plots are left out: plots need gnuplot' page.html)" 1
    assert_contains page.html "<td>double[512][512]"
}

test_bad_usage() {
    cp "$FIXTURE" kept.dat
    assert_fails 2 "name a kind of plot: objects, heatmap" objgrind plot
    assert_fails 2 "'pie' is not a kind of plot" objgrind plot pie
    assert_fails 2 "does not end in .svg" objgrind plot objects "$FIXTURE" -o out.jpg
    assert_fails 2 "'json' is not text, svg, png or pdf" objgrind plot objects --format=json
    assert_fails 2 "--width must be from 60" objgrind plot objects "$FIXTURE" --width=5
    assert_fails 2 "nothing to plot: no loop has two threads" objgrind plot ranges "$FIXTURE"
    assert_fails 2 "kept.dat is a profile" objgrind plot objects "$FIXTURE" --save=kept
    cmp kept.dat "$FIXTURE"
    [[ ! -e kept.gp ]] || fail "half a pair was kept"
}

run_tests "$@"
