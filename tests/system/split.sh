#!/bin/bash
# objgrind split, and the measurements of fields and line use behind it.
# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/lib.sh"

# split_of [OPTIONS] -- PROGRAM...: leaves ./split.json, and the worst struct in ./struct.json.
split_of() {
    profile "$@" >output
    objgrind split --format=json profile >split.json
    jq '.structs[0]' split.json >struct.json
}

shape() {
    [[ -x shapes ]] || compile structs/shapes.c
    split_of --detail=yes -- ./shapes "$1"
}

groups() {
    jq -r '[.structs[0].groups[] | join(",")] | join(" ")' split.json
}

# The affinities in whole percent, strongest first.
affinities() {
    jq -r '.structs[0].name as $name | [.affinities[] | select(.struct == $name) |
        "\(.fields | join("-")) \(.affinity * 100 | round)"] | join(", ")' split.json
}

# A profile with the costs of ART's loops, in hundredths of a percent, as accesses.
art_table() {
    awk 'BEGIN {
        fields = "IWXVUPQR"
        loops = split("I526,U557 U63,P96 U90,P135 X372,Q470 W198 V372 P1440 P5657 I24", loop, " ")
        print "objgrind profile 1\n[run] complete detail\n1 1\n[functions] name"
        for (i = 1; i <= loops; i++) print "\"f" i "\""
        print "[instructions] function"
        for (i = 1; i <= loops; i++) print i - 1
        print "[objects] name kind bytes\n\"layer\" heap 6400"
        for (i = 1; i <= loops; i++) {
            for (j = 1; j <= split(loop[i], used, ","); j++) {
                total[i] += count = substr(used[j], 2)
                rows = rows sprintf("%d %d 8 %d\n", i - 1, 8 * index(fields, substr(used[j], 1, 1)) - 8, count)
            }
            costs = costs sprintf("%d 0 %d\n", i - 1, total[i])
        }
        print "[costs] instruction object Dr D1mr\n" costs "[uses] function object accesses\n" costs
        print "[types] name bytes\n\"f1_neuron\" 64\n[fields] type offset bytes name"
        for (i = 1; i <= 8; i++) printf "0 %d 8 \"%s\"\n", 8 * i - 8, substr(fields, i, 1)
        print "[elements] object type\n0 0\n[field_uses] use offset bytes accesses\n" rows "[end]"
    }'
}

test_the_table_of_art_gives_its_affinities_and_groups() {
    art_table >profile
    objgrind split --format=json profile >split.json
    assert_equal "$(affinities)" "X-Q 100, I-U 86, U-P 5"
    assert_equal "$(groups)" "P I,U X,Q V W R"
}

test_a_program_shaped_like_art_gives_them_too() {
    compile structs/art.c
    local detail before
    for detail in yes no; do
        split_of --detail="$detail" -- ./art
        assert_equal "$(groups)" "P I,U X,Q V W R" "groups with --detail=$detail"
        assert_json split.json '[.affinities[] | select(.struct == "struct neuron")] |
            map(.fields | add) == ["XQ", "IU", "UP"] and .[0].affinity == 1 and
            (.[1].affinity - 0.86 | fabs) < 0.03 and (.[2].affinity - 0.05 | fabs) < 0.02'
        assert_json split.json '[.loops[] | select(.field == "P" and .function == "main").accesses] |
            (add - 730000 | fabs) < 100'
    done
    before=$(values .totals D1mr)
    compile structs/art.c -DEDITED
    profile -- ./art >output
    assert_between "$(values .totals D1mr)" 1 $((before * 535 / 1000)) "L1 misses after the split"
}

test_a_stripped_program_still_gives_offsets() {
    compile structs/art.c -s
    split_of -- ./art
    assert_json struct.json '.inferred and .bytes == 64 and (.fields | length) == 8'
    assert_equal "$(groups)" "+40 +0,+32 +16,+48 +24 +8 +56"
}

test_line_use_doubles_when_unused_fields_go() {
    shape half
    assert_json struct.json '.line_use == 0.5 and .events.D1cold == 2048'
    assert_json struct.json '[.fields[] | [.accesses, .D1m]] == [[32768, 8192], [0, 0], [32768, 0], [0, 0]]'
    assert_equal "$(groups)" "a,c b,d"
    shape packed
    assert_json struct.json '.line_use == 1 and .events.D1cold == 1024'
}

test_fields_that_are_used_together_stay_together() {
    shape together
    assert_equal "$(groups)" "a,b,c,d"
    assert_json struct.json '.declarations == null'
    objgrind split profile >text
    assert_contains text "nothing to split"
}

test_copies_and_vector_loads_invent_no_affinity() {
    shape copy
    assert_json struct.json '.objects | sort == ["copies", "wides"]'
    assert_equal "$(affinities)" ""
    assert_json struct.json '(.groups[:3] | sort) == [["a"], ["b"], ["e"]] and .groups[3] == ["c", "d"]'
    assert_json struct.json '([.fields[].D1m] | add) == .events.D1mr + .events.D1mw'
}

test_nested_structs_unions_and_bit_fields_are_laid_out_and_declared() {
    shape mixed
    assert_equal "$(jq -r '[.fields[] | "\(.name)@\(.offset):\(.accesses)"] | join(" ")' struct.json)" \
        "tag@0:0 at.x@4:0 at.y@8:32768 red|depth@12:32768 whole|real@16:32768 name@24:32768 next@64:0 visit@72:0 last@80:0"
    assert_equal "$(groups)" "at.y,red|depth,whole|real name tag,at.x,next,visit,last"
    objgrind split profile >text
    assert_contains text "/* hole of 3 bytes */"
    assert_contains text "/* --- line 1 starts at 64 --- */"
    assert_contains text "/* padding of 6 bytes */"
    # The compiler must agree with the size that each declaration claims.
    jq -r .declarations struct.json >parts.c
    sed -nE 's|^(struct \w+) \{ /\* ([0-9]+) bytes.*|_Static_assert(sizeof(\1) == \2, "");|p' parts.c >sizes.c
    assert_equal "$(wc -l <sizes.c)" 3
    cat parts.c sizes.c | gcc -std=c11 -Werror -fsyntax-only -xc -
}

test_nodes_that_are_allocated_one_at_a_time() {
    compile structs/tree.c
    split_of -- ./tree
    assert_json struct.json '.name == "struct node" and .bytes == 88'
    assert_json struct.json '.groups[0] == ["key", "left", "right"]'
    strip tree
    split_of -- ./tree
    assert_json struct.json '.inferred and .bytes == 88 and .groups[0] == ["+0", "+72", "+80"]'
}

test_elements_of_a_vector_have_the_fields_of_their_base() {
    compile structs/bodies.cc
    split_of -- ./bodies
    assert_json struct.json '.name == "Body" and (.groups[:2] | sort) == [["mass"], ["x", "speed"]]'
    assert_json struct.json '[.fields[].name] == ["id", "x", "charge", "speed", "label", "mass"]'
}

test_the_count_that_new_keeps_before_an_array_shifts_no_field() {
    compile structs/bodies.cc -DCOOKIE
    split_of -- ./bodies
    assert_json struct.json '.name == "Body" and (.groups[:2] | sort) == [["mass"], ["x", "speed"]]'
}

test_types_of_one_name_and_size_keep_their_own_fields() {
    compile structs/namesakes.c
    split_of --detail=yes -- ./namesakes
    assert_json split.json '[.structs[] | select(.name == "struct item") | [.fields[].name]] | sort ==
        [["key", "value"], ["width", "start"]]'
}

test_a_derived_type_of_fortran_is_declared_in_c() {
    need gfortran
    compile structs/cells.f90 -cpp
    split_of -- ./cells
    assert_json struct.json '.name == "cell" and .bytes == 72 and .groups[0] == ["density", "flux"]'
    jq -r .declarations struct.json >parts.c
    assert_contains parts.c "double history[3][2];"
    gcc -fsyntax-only parts.c
    # An allocatable component is a descriptor of 64 bytes, whose size DWARF does not give.
    compile structs/cells.f90 -cpp -DNOTES
    split_of -- ./cells
    assert_json struct.json '.bytes == 136 and (.fields[-1] | .name == "notes" and .bytes == 64)'
}

run_tests "$@"
