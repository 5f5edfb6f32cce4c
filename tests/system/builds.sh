#!/bin/bash
# Functions and statics have the source's names, however the program was built.
# shellcheck source=tests/system/lib.sh
source "$(dirname "$0")/lib.sh"

assert_c_names() {
    profile -- ./statics
    assert_equal "$(object_named global kind type bytes Dw)" "static double[64][32] 16384 2048" "$1"
    assert_equal "$(object_named points type site Dw)" \
        "struct point[100] $(site_of builds/statics.c 'points[100]') 100" "$1"
    assert_equal "$(object_named solve::cache type Dw)" "int[300] 300" "$1"
    assert_equal "$(object_named own kind type)" "tls int[50]" "$1"
    assert_equal "$(loop_at builds/statics.c 'the loop' function)" solve "$1"
}

check_c() {
    compile builds/statics.c "$@"
    assert_c_names "$*"
}

test_gcc_builds() {
    check_c -O0 -no-pie -gdwarf-4
    check_c -O3 -flto
    check_c -static -gz
    check_c -gsplit-dwarf
}

test_clang_builds() {
    need clang
    need ld.lld
    TEST_CC=clang check_c -O1 -gsplit-dwarf
    TEST_CC=clang check_c -O3 -flto=thin -fuse-ld=lld
}

test_a_separate_debug_file_compressed_with_zstd() {
    compile builds/statics.c
    objcopy --only-keep-debug --compress-debug-sections=zstd statics statics.debug
    objcopy --strip-all --add-gnu-debuglink=statics.debug statics
    assert_c_names "separate"

    compile builds/statics.cc -o other
    objcopy --only-keep-debug other statics.debug
    profile -- ./statics
    assert_json report.json 'all(.objects[].name; contains("grid") or . == "global" | not)'
}

test_without_debug_information() {
    compile builds/statics.c -g0
    profile -- ./statics
    assert_equal "$(object_named global bytes Dw)" "16384 2048"
    assert_json report.json \
        'any(.loops[]; .function == "solve" and (.site | startswith("statics+0x")) and .events.Dw == 300)'

    strip statics
    profile -- ./statics
    assert_between "$(count statics:.bss Dw)" $((2048 + 100 + 300)) $((2048 + 100 + 300 + 1))
    assert_json report.json 'any(.loops[]; (.site | startswith("statics+0x")) and .events.Dw == 300)'
}

check_cxx() {
    compile builds/statics.cc "$@"
    profile -- ./statics
    assert_equal "$(object_named grid::spacing type Dw)" "double[10] 10"
    assert_equal "$(object_named grid::Mesh::table type Dw)" "int[200] 200"
    assert_equal "$(object_named grid::Mesh::update::scratch type Dw)" "float[30] 30"
    assert_json report.json 'any(.loops[]; .function == "fill<int, 200>" and .events.Dw == 200)'
}

test_gcc_cxx() {
    check_cxx -flto
}

test_clang_cxx() {
    need clang++
    TEST_CXX=clang++ check_cxx
}

check_fortran() {
    compile builds/statics.f90 "$@"
    profile -- ./statics
    assert_equal "$(object_named grid::stat type bytes Dw)" "real(kind=8)(20,30) 4800 600" "$*"
    assert_equal "$(object_named pressure kind type bytes Dw)" "static real(kind=4)(100) 400 100" "$*"
    assert_equal "$(object_named density Dw) $(object_named unnamed Dw)" "200 50" "$*"
    assert_equal "$(object_named advance::history Dw)" 70 "$*"
    assert_equal "$(loop_at builds/statics.f90 'the loop' function)" advance "$*"
}

test_fortran() {
    need gfortran
    check_fortran -O0
    check_fortran -O2 -gsplit-dwarf
}

test_rust() {
    rustc --version >/dev/null || skip "rustc is not installed"
    rustc -g -O "$PROGRAMS/builds/statics.rs"
    profile -- ./statics
    assert_equal "$(object_named statics::grid::CELLS type Dw)" "u64[500] 500"
    assert_equal "$(loop_at builds/statics.rs 'the loop' function Dw)" "statics::fill 9500"
    assert_equal "$(object_named local kind bytes)" "stack 72000"
}

# reload_after [COMMAND]: the engine may open the first build too late to name it, but never wrongly.
reload_after() {
    compile builds/reloads.c
    compile builds/plugin.c -shared -fPIC -DTABLE=before -o plugin.so
    compile builds/plugin.c -shared -fPIC -DTABLE=after -O0 -o next.so
    profile -- ./reloads "$@"
    assert_json report.json '.complete'
    [[ $(object_named before type Dw) =~ ^(int\[1000\]\ 1000)?$ ]] || fail "wrong counts for before"
}

test_a_library_that_is_replaced() {
    reload_after
    assert_equal "$(object_named after type Dw)" "int[1000] 1000"
}

test_a_library_that_is_overwritten_in_place() {
    reload_after 'cp next.so plugin.so'
    assert_equal "$(object_named after type Dw)" "int[1000] 1000"
}

test_files_that_are_emptied_and_deleted() {
    reload_after ': >plugin.so; rm reloads'
    assert_equal "$(object_named after Dw)" ""
}

test_sqlite3() {
    need sqlite3
    profile -- sqlite3 :memory: 'with recursive n(i) as (select 1 union all
        select i + 1 from n where i < 1000) select sum(i) from n' >out
    assert_equal "$(<out)" 500500
    assert_json report.json '.complete and ([.objects[].events.Dr] | add) == .totals.Dr'
    assert_json report.json 'any(.loops[]; .function == "sqlite3VdbeExec" and .site != "(no loop)")'
}

run_tests "$@"
