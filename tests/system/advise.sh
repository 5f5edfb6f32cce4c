#!/bin/bash
# Advice is applied to the source, which is built and measured again.
# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/programs/advice/apply.sh
. "$PROGRAMS/advice/apply.sh"

# advise SOURCE [FLAGS...]: builds a copy of it as ./app, and writes ./advice.json.
advise() {
    source_file=$1 flags=("${@:2}")
    cp "$PROGRAMS/advice/$1" "$PROGRAMS/advice/size.h" .
    build_app "$source_file" "${flags[@]}"
    objgrind advise "${CACHES[@]}" -o advice.json -- ./app >printed
}

# advice_of KIND KEY...
advice_of() {
    jq -r --arg kind "$1" 'first(.advice[] | select(.kind == $kind)) |
        [.[$ARGS.positional[]] | if type == "array" then sort[] else . end | tostring] | join(" ")' \
        advice.json --args "${@:2}"
}

# misses FILE FILTER LEVEL
misses() {
    jq "$2 | .$3mr + .$3mw" "$1"
}

# assert_predicted FILTER: the edited source misses as the events at FILTER say, and prints the same.
assert_predicted() {
    build_app "$source_file" "${flags[@]}"
    profile -- ./app >printed.again
    cmp printed printed.again
    local level
    for level in D1 D2 DL; do
        assert_near "$(misses advice.json "$1" $level)" "$(misses report.json .totals $level)" 5 \
            "predicted $level misses"
    done
    cp "$PROGRAMS/advice/$source_file" .
}

# assert_holds KIND LEVEL FACTOR: that advice comes true, and divides that level's misses.
assert_holds() {
    local advice="first(.advice[] | select(.kind == \"$1\"))"
    apply_advice "$source_file" advice.json "$advice"
    assert_predicted "$advice.after"
    (($(misses advice.json "$advice.before" "$2") > $3 * $(misses report.json .totals "$2"))) ||
        fail "$1 does not divide $2 misses by $3"
}

test_adi_pads_the_arrays_that_are_walked_by_columns() {
    advise adi.c
    assert_equal "$(advice_of pad-rows objects pad_bytes extra_bytes)" "u v 64 $((2 * 256 * 64))"
    assert_holds pad-rows D2 2
    objgrind advise "${CACHES[@]}" -- ./app >text
    assert_contains text "Nothing to gain"
}

test_mvt_gains_by_padding_or_by_interchange() {
    advise mvt.c
    assert_equal "$(advice_of interchange objects dependence)" "a false"
    assert_holds pad-rows D1 2
    assert_holds interchange D1 2
}

test_a_product_of_a_power_of_two() {
    advise product.c -DN=128
    assert_equal "$(advice_of pad-rows objects)" b
    assert_holds pad-rows D1 3
    assert_holds interchange D1 3
}

test_needleman_wunsch_has_its_rows_found_from_a_diagonal_stride() {
    advise needleman.c -DN=512 -DSTEPS=1
    assert_contains advice.json "leading dimension of"
    assert_contains advice.json "from 513 to 529 elements"
    assert_holds pad-rows D2 3
}

test_static_arrays_in_lockstep_are_shifted() {
    advise lockstep.c
    assert_equal "$(advice_of shift objects)" "a b c d e f g h p q r s"
    assert_holds shift D1 3
}

test_the_blocks_of_one_malloc_are_shifted() {
    advise channels.c
    assert_holds shift D1 8
}

test_reference_dgemm_gets_another_leading_dimension() {
    [[ -e $REFERENCE_BLAS/libblas.so.3 ]] || skip "libblas3 is not installed"
    advise dgemm.c -DN=128
    assert_equal "$(advice_of pad-rows objects change)" \
        "b Pad the leading dimension of b from 128 to 136 elements"
    assert_holds pad-rows D1 3
}

test_fortran_pads_the_first_dimension() {
    need gfortran
    advise sweep.f90
    assert_equal "$(advice_of pad-rows change)" \
        "Pad the first dimension of grid::field from 256 to 264 elements"
    assert_equal "$(advice_of interchange dependence)" false
    assert_holds pad-rows D1 3
    assert_holds interchange D1 3
}

test_a_dependence_is_found_where_an_interchange_changes_the_result() {
    advise skew.c
    assert_equal "$(advice_of interchange dependence)" true
    assert_holds pad-rows D1 3
    apply_advice skew.c advice.json 'first(.advice[] | select(.kind == "interchange"))'
    build_app skew.c
    [[ $(./app) != "$(<printed)" ]] || fail "the loops could have been swapped"
}

# assert_combined KINDS: the best combination has those kinds, and comes true.
assert_combined() {
    assert_json advice.json "[.advice[.combinations[0].advice[]].kind] | sort == $1"
    local index
    for index in $(jq '.combinations[0].advice[]' advice.json); do
        apply_advice "$source_file" advice.json ".advice[$index]"
    done
    assert_predicted '.combinations[0].after'
}

test_changes_that_add_up_are_combined() {
    # With small pages regrouping, which apply_advice cannot do, also spares the first TLB.
    local CACHES=("${CACHES[@]}" --page-size=2M)
    advise both.c
    assert_combined '["interchange", "shift"]'
}

test_two_interchanges_are_combined() {
    advise twice.c
    assert_combined '["interchange", "interchange"]'
}

test_programs_with_nothing_to_fix_get_no_advice() {
    compile advice/sound.c
    local kernel
    for kernel in triad stencil product transpose chase; do
        objgrind advise "${CACHES[@]}" --format=json -- ./sound $kernel >advice.json
        assert_json advice.json '.advice == []'
    done
    objgrind advise "${CACHES[@]}" -- ./sound triad >text
    assert_contains text "Nothing to gain"
    assert_equal "$(ls -A)" $'advice.json\nsound\ntext' "what is left behind"
}

# It is long enough for its stalls to come from windows.
test_a_long_run_has_nearly_its_exact_stalls() {
    compile advice/lockstep.c -DN=256 -DSTEPS=200
    objgrind run -q "${CACHES[@]}" --trace=yes -- ./lockstep
    objgrind advise -o advice.json
    assert_json advice.json 'any(.advice[]; .kind == "shift" and .before.Dr > 16e6)'
    objgrind replay --detail=yes -o report.json
    assert_near "$(jq '.advice[0].before.Stall' advice.json)" "$(jq .totals.Stall report.json)" 2 stalls
}

# The trials have no ledger, so they must be told what it counted.
test_a_trial_counts_what_a_whole_replay_counts() {
    compile advice/adi.c
    local option
    for option in --collect-atstart=yes --toggle-collect=solve_columns; do
        objgrind run -q "${CACHES[@]}" $option --trace=yes -- ./adi
        objgrind advise -o advice.json
        objgrind replay --detail=yes --pad=u:64 --pad=v:64 -o report.json
        assert_equal "$(jq -c '.advice[0].after' advice.json)" "$(jq -c .totals report.json)" $option
    done
}

run_tests "$@"
