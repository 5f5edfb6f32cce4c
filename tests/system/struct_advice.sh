#!/bin/bash
# Advice on structs: each prediction against the program, edited as advised and built again.
# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/lib.sh"

# advise SOURCE [FLAGS...]: leaves ./advice.json.
advise() {
    local name=${1%.*}
    compile "structs/$1" "${@:2}"
    objgrind advise "${CACHES[@]}" --format=json -o advice.json -- "./$name" >output
}

# assert_predicted KIND GROUPS SOURCE FLAGS...: GROUPS is as "a,b c". Regrouped arrays are equally
# hot, so a few start-up misses decide their order.
assert_predicted() {
    local name=${3%.*} level misses
    jq --arg kind "$1" --arg groups "$2" --arg words "${WORDS-}" '[.advice[] |
        select(.kind == $kind and (.change | contains($words)) and
        ([.groups[] | if $kind == "regroup" then sort else . end | join(",")] | join(" ")) == $groups)]' advice.json >chosen.json
    jq -e 'length > 0' chosen.json >/dev/null ||
        fail "no $1 into $2 among $(jq -c '[.advice[] | [.kind, .groups]]' advice.json)"
    compile "structs/$3" "${@:4}"
    profile -- "./$name" >output
    for level in 1 2; do
        misses=".D${level}mr + .D${level}mw"
        assert_near "$(jq ".[0].after | $misses" chosen.json)" \
            "$(jq ".totals | $misses" report.json)" 10 "L$level misses after the $1"
    done
}

test_art_is_split_into_its_six_groups() {
    advise art.c
    assert_predicted split "P I,U X,Q V W R" art.c -DEDITED
    assert_json chosen.json '.[0] | .after.D1mr < 0.535 * .before.D1mr'
}

test_an_array_of_structs_becomes_a_struct_of_arrays() {
    advise particles.c
    assert_predicted split "x y z mass" particles.c -DEDITED
}

# It is long enough for its layouts to be tried on a sample first.
test_a_long_run_keeps_the_advice_that_gains() {
    advise particles.c -DSCALE=60
    assert_json advice.json '.advice[0] | .kind == "split" and .before.Ir > 280e6 and
        (.after.D1mr / .before.D1mr - 0.25 | fabs) < 0.01'
}

test_a_large_struct_is_reordered_or_split_behind_a_pointer() {
    advise accounts.c
    assert_predicted reorder "balance,limit,count,name,street,city" accounts.c -DREORDERED
    WORDS=pointer assert_predicted split "balance,limit,count name,street,city" accounts.c -DPOINTER
}

test_a_tree_is_split_into_parallel_arrays() {
    advise tree.c
    assert_predicted split "key,left,right payload" tree.c -DPARALLEL
}

test_a_split_that_would_hurt_is_not_offered() {
    advise tree.c -DADJACENT
    assert_json advice.json '[.advice[] | select(.kind == "split")] | length == 1'
    assert_json advice.json 'all(.advice[]; .change | contains("pointer") | not)'
    local before
    before=$(jq '.advice[0].before.D2mr' advice.json)
    compile structs/tree.c -DPOINTER
    profile -- ./tree >output
    assert_json report.json ".totals.D2mr > $before"
}

test_the_nodes_of_a_list_are_pooled() {
    advise list.c
    assert_predicted pool "next,weight" list.c -DEDITED
}

test_arrays_that_are_read_together_are_regrouped() {
    advise gather.c
    assert_predicted regroup "x,y,z" gather.c -DEDITED
}

test_regrouped_arrays_whose_names_end_alike_are_declared_apart() {
    compile structs/gather.c -DIN_COLUMNS
    objgrind advise "${CACHES[@]}" -o advice.txt -- ./gather >output
    sed -n '/struct {/,/regrouped/p' advice.txt >regrouped.c
    assert_contains regrouped.c "double cells;"
    gcc -fsyntax-only regrouped.c
}

# Only the constructor touches three of the fields, which bursts might not see.
test_the_elements_of_a_vector_are_split() {
    local CACHES=("${CACHES[@]}" --detail=yes)
    advise bodies.cc
    assert_predicted split "x,speed mass label id,charge" bodies.cc -DEDITED
}

test_a_derived_type_of_fortran_is_split() {
    need gfortran
    advise cells.f90 -cpp
    assert_predicted split "density,flux history,region,owner" cells.f90 -cpp -DEDITED
}

test_fields_that_are_used_together_get_no_advice() {
    compile structs/shapes.c
    objgrind advise "${CACHES[@]}" --format=json -o advice.json -- ./shapes together
    assert_json advice.json '.advice == []'
}

run_tests "$@"
