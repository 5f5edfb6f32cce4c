#!/bin/bash
# The names and types of heap objects.
# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/lib.sh"

# assert_objects: each line of the input is NAME|TYPE|BYTES|BLOCKS. The last two may be patterns.
assert_objects() {
    local name wanted found
    jq -r '.objects[] | "\(.name)|\(.type)|\(.bytes)|\(.blocks)"' report.json |
        sed -E 's/(long|short) int/\1/' >objects
    while IFS='|' read -r name type wanted; do
        found=$(awk -F'|' -v name="$name" '$1 == name' objects)
        # shellcheck disable=SC2053
        [[ $found == "$name|$type|"$wanted ]] || fail "$name: got '$found', wanted '$type|$wanted'"
    done
    assert_json report.json '[.objects[].name] | length == (unique | length)'
}

assert_c_names() {
    compile names/holders.c "$@"
    profile -- ./holders
    assert_objects <<'END'
u|double[64][64]|32768|1
v|double[48][32]|12288|1
plain|long[300]|2400|1
table|float[700]|2800|1
A->cells|double[400]|3200|1
B->cells|double[900]|7200|1
C->cells|double[1600]|12800|1
struct matrix|struct matrix|48|3
S->values|double[500]|4000|1
S->columns|int[500]|2000|1
struct tree|struct tree|24552|1023
odd.items|long[2044]|16352|*
even.items|long[2044]|16352|*
series|short[4096]|12288|10
scratch|int[50]|200|3000
rows|double *[10]|80|1
rows[]|double[200]|16000|10
arena|char[65536]|65536|1
END
    assert_json report.json '[.objects[] | select(.kind == "heap")] | length == 18'
    assert_equal "$(object_named arena kind)" mapping
    assert_equal "$(object_named u site)" "$(site_of names/holders.c '/* u */')"
    assert_equal "$(object_named 'A->cells' site)" "$(site_of names/holders.c '/* first matrix')"
    assert_equal "$(object_named 'S->values' site)" "$(site_of names/holders.c '/* values')"
    assert_equal "$(object_named 'struct tree' site)" "$(site_of names/holders.c '/* node')"
}

test_c_from_gcc() {
    assert_c_names -O0
    assert_c_names -O2 -no-pie -gsplit-dwarf
    assert_c_names -O3 -flto
}

test_c_from_clang() {
    need clang
    TEST_CC=clang assert_c_names -O0
    TEST_CC=clang assert_c_names -O3
}

test_inlined_wrappers_and_constructors() {
    assert_c_names -O3 -DAPART='static inline'
}

test_names_need_no_source() {
    cp "$PROGRAMS/names/holders.c" .
    gcc -g -O2 holders.c -o holders
    rm holders.c
    profile -- ./holders
    assert_objects <<'END'
u|double[64][64]|32768|1
B->cells|double[900]|7200|1
END
}

# Without the source, only the machine code shows that a pointer past new[]'s count is the array's.
test_arrays_with_a_cookie_have_their_types() {
    local level
    for level in -O0 -O2; do
        cp "$PROGRAMS/names/cookies.cc" .
        g++ -g $level cookies.cc -o cookies
        rm cookies.cc
        profile -- ./cookies
        assert_objects <<'END'
local|Cell[100]|2408|1
few|Cell[5]|128|1
grid.cells|Cell[200]|4808|1
pairs|Pair[300]|9616|1
owned|Cell[400]|9608|1
END
    done
}

test_without_debug_information_wrappers_are_still_seen_through() {
    compile names/holders.c -g0
    profile -- ./holders
    local bytes
    for bytes in 32768 2400 3200 7200 12800; do
        assert_json report.json \
            "any(.objects[]; .bytes == $bytes and .blocks == 1 and (.name | test(\"^main[+]0x\")))"
    done
    assert_json report.json 'any(.objects[]; .blocks == 1023 and (.name | test("^build[+]0x")))'
    assert_equal "$(object_named table kind bytes)" "heap 2800"
}

assert_cxx_names() {
    compile names/containers.cc "$@"
    profile -- ./containers
    assert_objects <<'END'
Mesh::density|float[3000]|12000|1
Mesh::flags|char[3000]|3000|1
Mesh::pressure|double[4096]|32768|1
Mesh::boundary|int[2048]|12288|12
fine.cells|long[800]|6400|1
coarse.cells|long[400]|3200|1
local|short[5000]|10000|1
rows[]|double[150]|12000|10
owned|double[900]|7200|1
grids[]|Grid|128|4
END
    assert_equal "$(object_named index blocks)" 100
    assert_equal "$(object_named text bytes)" 2001
    assert_equal "$(object_named local site)" "$(site_of names/containers.cc '// local')"
    assert_equal "$(object_named Mesh::boundary site)" "$(site_of names/containers.cc '// boundary')"
}

test_containers_from_gcc() {
    assert_cxx_names -O0
    assert_cxx_names -O3
}

test_containers_from_clang() {
    need clang++
    TEST_CXX=clang++ assert_cxx_names -O2
}

test_fortran_allocatables() {
    need gfortran
    local level
    for level in -O0 -O3; do
        compile names/allocatables.f90 $level
        profile -- ./allocatables
        assert_objects <<'END'
a|real(kind=8)(1000)|8000|1
b|real(kind=8)(2000)|16000|1
c|real(kind=8)(:,:)|24000|1
scratch|real(kind=8)(500)|4000|1
wind%cells|real(kind=8)(500)|4000|1
grid::heights|real(kind=4)(1500)|6000|1
END
    done
}

test_rust_vectors() {
    need rustc
    local level
    for level in 0 3; do
        rustc -g -Copt-level=$level "$PROGRAMS/names/vectors.rs"
        profile -- ./vectors
        assert_objects <<'END'
samples|f32[3000]|12000|1
squares|u64[500]|4000|1
Mesh::pressure|f64[4096]|32768|1
Mesh::boundary|u32[2048]|8192|10
END
    done
}

test_forced_wrappers_pools_and_mutual_recursion() {
    compile names/wrappers.c -O1
    profile -- ./wrappers
    assert_json report.json 'any(.objects[]; .kind == "heap" and .bytes == 120 and .blocks == 2)'
    assert_json report.json '[.objects[] | select(.type == "double[512]").blocks] == [21]'
    assert_objects <<<'pooled|float[100]|400|1'
    assert_objects <<<'words.chunk|char[8192]|8192|1'
    profile --alloc-fn='remem*' -- ./wrappers
    assert_objects <<'END'
first|int[10]|40|1
second|int[20]|80|1
END
}

# of_object NAME FILTER: from ./tables.json, with $number and the function `text`.
of_object() {
    jq -r --arg name "$1" '. as $p | def text: $p.strings[.].text;
        (.objects | map(.name | text) | index($name)) as $number | '"$2" tables.json
}

test_contexts_and_identities() {
    compile names/holders.c -O1
    profile -- ./holders
    tables profile
    # shellcheck disable=SC2016
    local frames='[.allocation_frames[] | select(.object == $number) | .function | text] | join(" ")' \
        identity='.objects[$number].identity | text' first
    assert_equal "$(of_object 'B->cells' "$frames")" "xmalloc new_matrix main"
    assert_equal "$(of_object 'struct tree' "$frames")" "xmalloc build"
    first=$(of_object 'B->cells' "$identity")
    [[ $first != "$(of_object 'A->cells' "$identity")" ]] || fail "A and B share $first"
    profile -- ./holders larger
    tables profile
    assert_equal "$(of_object 'B->cells' "$identity")" "$first"
}

run_tests "$@"
