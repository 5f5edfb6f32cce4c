#!/bin/bash
# Loops as the source shows them. In tests/programs/loops, a comment on each loop names the array
# that it alone reads, once and from cold.
# shellcheck source=tests/system/lib.sh
source "$(dirname "$0")/lib.sh"

VECTORISE=(-O3 -march=x86-64-v3 -funroll-loops)

# Writes to ./readers, for each object, the loops that read it, their functions and their misses.
profile_loops() {
    profile -- "$1"
    jq -r '.loops[] | . as $loop | .objects[] | select(.events.Dr > 0) |
        "\(.name)\t\($loop.site) \($loop.function) \(.events.D1mr)"' report.json >readers
}

readers_of() {
    awk -F '\t' -v name="$1" '$1 == name { print $2 }' readers
}

# assert_reader SOURCE MARK FUNCTION LINES [OBJECT]
assert_reader() {
    assert_equal "$(readers_of "${5:-${2//[^a-zA-Z]/}}")" "$(site_of "loops/$1" "$2") $3 $4" "$2"
}

# assert_loops SOURCE PATTERN: its loops are at the lines that match, and each is listed once.
assert_loops() {
    assert_equal "$(jq -r --arg file "$1:" '.loops[].site | select(startswith($file)) |
        ltrimstr($file)' report.json | sort -n | xargs)" \
        "$(grep -nE "$2" "$PROGRAMS/loops/$1" | cut -d: -f1 | xargs)" "the loops' lines"
}

check_c() {
    compile loops/shapes.c "$@"
    profile_loops ./shapes
    assert_loops shapes.c ' /\* [a-z]+ \*/$'
    assert_reader shapes.c '/* nest' three_deep $((256 * 259 / 16))
    assert_reader shapes.c '/* edge' three_deep 256
    assert_reader shapes.c '/* wide' unrolled 1024
    assert_reader shapes.c '/* straight' no_cycle 4
    assert_reader shapes.c '/* tested' other_keywords 4096
    assert_reader shapes.c '/* posttested' other_keywords 4096
    assert_reader shapes.c '/* endless' other_keywords 4096
    assert_reader shapes.c '/* inlined' total 4096
    assert_reader shapes.c '/* expanded' through_macro 4096
    assert_reader shapes.c '/* switched' through_table 4096
    [[ $1 == -O0 ]] || assert_reader shapes.c '/* accessed' through_calls 4096
}

test_gcc_loops_are_the_same_at_every_level() {
    check_c -O0
    check_c "${VECTORISE[@]}"
}

test_clang_loops_are_the_same_at_every_level() {
    need clang
    TEST_CC=clang check_c -O0
    TEST_CC=clang check_c "${VECTORISE[@]}"
}

test_loops_nest_as_in_the_source() {
    compile loops/shapes.c "${VECTORISE[@]}"
    profile_loops ./shapes
    tables profile
    local mark lines=()
    for mark in nest edge times; do
        lines+=("$(line_of loops/shapes.c "/* $mark")")
    done
    assert_equal "$(jq -r --argjson line "${lines[0]}" '. as $p | .loops[] |
        select(.line == $line and $p.strings[.owner].text == "three_deep") |
        recurse($p.loops[.parent | numbers]) | .line' tables.json | xargs)" "${lines[*]}"
}

test_peeled_iterations_join_their_loop_without_the_source() {
    cp "$PROGRAMS/loops/shapes.c" .
    gcc -g "${VECTORISE[@]}" shapes.c -o shapes
    rm shapes.c
    profile_loops ./shapes
    assert_reader shapes.c '/* nest' three_deep $((256 * 259 / 16))
    assert_reader shapes.c '/* inlined' total 4096
    assert_reader shapes.c '/* accessed' through_calls 4096
}

test_a_source_edited_after_the_build_is_not_believed() {
    cp "$PROGRAMS/loops/shapes.c" .
    gcc -g -O2 shapes.c -o shapes
    sed -i '1i\\n' shapes.c
    touch -d '1 minute' shapes.c
    profile_loops ./shapes
    assert_reader shapes.c '/* nest' three_deep $((256 * 259 / 16))
}

check_cxx() {
    compile loops/shapes.cc -O3
    profile_loops ./shapes
    assert_loops shapes.cc ' // [a-z]+$'
    for mark in ranged indexed folded visited; do
        assert_reader shapes.cc "// $mark" grid::Mesh::sweep 4096
    done
}

test_gcc_iterators_and_accessors_take_no_blame() {
    check_cxx
}

test_clang_iterators_and_accessors_take_no_blame() {
    need clang++
    TEST_CXX=clang++ check_cxx
}

check_openmp() {
    compile loops/parallel.c -fopenmp "$@"
    OMP_NUM_THREADS=1 profile_loops ./parallel
    assert_loops parallel.c ' /\* [a-z]+ \*/$'
    assert_reader parallel.c '/* shared' relax 4096
    assert_reader parallel.c '/* dealt' deal 4096
}

test_gcc_openmp_bodies_belong_to_their_function() {
    check_openmp -O3
    # The outer loop steps, compares and branches for each of its 256 rows.
    check_openmp -O2
    assert_between "$(loop_at loops/parallel.c '/* around' Ir)" 768 4096
}

test_clang_openmp_bodies_belong_to_their_function() {
    need clang
    clang -fopenmp -E -include omp.h -xc /dev/null >/dev/null || skip "libomp is not installed"
    TEST_CC=clang check_openmp -O0
    TEST_CC=clang check_openmp -O3
}

test_fortran_openmp_bodies_belong_to_their_procedure() {
    need gfortran
    compile loops/parallel.f90 -fopenmp
    OMP_NUM_THREADS=2 OMP_WAIT_POLICY=passive profile_loops ./parallel
    assert_equal "$(loop_at loops/parallel.f90 '! filled' function Dw)" "fill 5000"
    assert_equal "$(loop_at loops/parallel.f90 '! direct' function Dw)" "parallel 3000"
}

# Module arrays are aligned to half a line, so each may share its first and last with another.
test_fortran_loops_and_array_statements() {
    need gfortran
    compile loops/shapes.f90 -O3
    profile_loops ./shapes
    assert_loops shapes.f90 '. ! [a-z]+$'
    local expected site function misses
    for expected in edge=256 nest=4144 tested=4096 labelled=4096 whole=4096; do
        read -r site function misses <<<"$(readers_of "fields::${expected%=*}")"
        assert_equal "$site $function" "$(site_of loops/shapes.f90 "! ${expected%=*}") fields::sweep"
        assert_between "$misses" $((${expected#*=} - 1)) $((${expected#*=} + 1)) "$expected"
    done
}

test_rust_loops() {
    rustc --version >/dev/null || skip "rustc is not installed"
    rustc -g -O "$PROGRAMS/loops/shapes.rs"
    profile_loops ./shapes
    assert_loops shapes.rs ' // [A-Z]+$'
    for mark in INDEXED ITERATED ENDLESS; do
        assert_reader shapes.rs "// $mark" '<shapes::Mesh as shapes::Sweep>::sweep' 4096 \
            "shapes::$mark"
    done
}

run_tests "$@"
