#!/bin/bash
# objgrind xfor: the generated code is compiled and run.
# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/lib.sh"

INPUTS=$PROGRAMS/xfor
CC=${TEST_CC:-gcc}
STRICT=(-std=c11 -pedantic -Wall -Wextra -Wshadow -Werror)

# build SOURCE [FLAGS...]: makes ./out.c and ./out.
build() {
    objgrind xfor "$1" -o out.c
    "$CC" out.c -o out "${@:2}"
}

# assert_order HEADERS A B ORDER: A and B are the indices that labels 0 and 1 print.
assert_order() {
    local formats=${2//[a-z]/%d}
    cat >in.c <<EOF
#include <stdio.h>
int main(void) { $1 { 0: printf("a${formats//,/} ", $2); 1: printf("b${formats//,/} ", $3); } }
EOF
    build in.c "${STRICT[@]}"
    assert_equal "$(./out)" "$4 " "run of $1"
    objgrind xfor --order --format=json in.c >order.json
    assert_equal "$(jq -j '.order[] | ["a", "b"][.label], .indices[], " "' order.json)" "$4 " \
        "order of $1"
}

test_worked_orders() {
    assert_order 'xfor (int a=0,b=10; a<10,b<15; a++,b++; 1,1; 0,2)' a b \
        'a0 a1 a2 b10 a3 b11 a4 b12 a5 b13 a6 b14 a7 a8 a9'
    assert_order 'xfor (int a=0,b=10; a<10,b<15; a++,b++; 1,4; 0,0)' a b \
        'a0 b10 a1 a2 a3 a4 b11 a5 a6 a7 a8 b12 a9 b13 b14'
    assert_order 'xfor (int a=0,b=0; a<6,b<3; a+=2,b++; 1,1; 0,0)' a b 'a0 b0 a2 b1 a4 b2'
    assert_order 'xfor (int a=0,b=0; a<3,b<2; a++,b++; 1,1; 0,1)
                  xfor (int c=0,d=0; c<3,d<2; c++,d++; 1,1; 0,1)' a,c b,d \
        'a00 a01 a02 a10 a11 b00 a12 b01 a20 a21 b10 a22 b11'
}

test_order_takes_invariants() {
    echo 'xfor (i = n; i > s->len / 2; i--; 1; 0) { 0: ; }' >in.c
    assert_fails 2 "in.c:1:11: the order depends on this; add --set='n=VALUE'" \
        objgrind xfor --order in.c
    objgrind xfor --order --set n=4 --set 's->len/2=1' in.c --format=json >order.json
    assert_json order.json '[.order[] | .position[0], .indices[0]] == [0, 4, 1, 3, 2, 2]'
    assert_fails 2 'at most 100000 iterations' \
        objgrind xfor --order --set n=2000000000 --set 's->len/2=1' in.c
}

test_random_nests_match_plain_loops() {
    "$CC" "$INPUTS/random_nests.c" -o random_nests
    ./random_nests "${SEED:-1}" 60 >in.c
    build in.c -I"$INPUTS"
    local instances
    instances=$(./out)
    ((instances > 50000)) || fail "only $instances instances were compared"
    assert_equal "$(awk -f "$INPUTS/hoistable.awk" out.c)" "" "guards that could be hoisted"

    objgrind xfor --compact in.c -o out.c
    "$CC" -I"$INPUTS" out.c -o out
    assert_equal "$(./out)" "$instances" "instances under --compact"
    [[ $(awk -f "$INPUTS/hoistable.awk" out.c) == out.c:* ]] || fail "the guard check finds nothing"
}

# isl 0.25 loses a guard when it splits this nest.
test_a_nest_that_isl_gets_wrong() {
    cat >in.c <<'EOF'
#include <stdio.h>
int main(int m, char **argv) {
    int runs[2] = {0};
    m++;
    xfor (int a = -1, b = 4; a <= 3, b > 0; a++, b--; 3, 2; 0, 0)
    xfor (int c = 1 + m, d = 0; c > 0, d <= 1; c--, d++; 3, 3; 0, 0)
    xfor (int e = -2, f = -2; e < 4, f <= 4; e += 3, f++; 3, 2; a - 1, 2 - d) {
        1: runs[1]++;
        0: runs[0]++;
    }
    printf("%d %d", runs[0], runs[1]);
}
EOF
    build in.c
    assert_equal "$(./out)" "$((5 * 3 * 2)) $((4 * 2 * 7))"
}

test_any_c_in_a_statement() {
    build "$INPUTS/bodies.c" "${STRICT[@]}"
    assert_equal "$(./out)" "jumps: a00 b02 a10 a11 b12
static: 1 2 } 3
unsigned: 2 1 0
nested: a0 b0 a1 a2 b1 a3
global: 4 3
return: 30"
}

# Nests of one shape share isl's work.
test_nests_that_are_nearly_alike() {
    cat >in.c <<'EOF'
#include <stdio.h>
#define A printf("a%d", i);
#define B printf("b%d", j);
int main(void) {
    int i, j, n = 2, m = 1;
    xfor (i=0,j=0; i<n,j<n; i++,j++; 1,1; 0,1) { 0: A 1: B } puts("");
    xfor (i=0,j=0; i<m,j<m; i++,j++; 1,1; 0,1) { 0: A 1: B } puts("");
    xfor (i=5,j=0; i<n+5,j>-n; i++,j--; 1,1; 0,1) { 0: A 1: B } puts("");
    xfor (i=0,j=0; i<n,j<n; i++,j++; 1,1; 0,1) { 1: B 0: A } puts("");
    xfor (i=0,j=0; i<n,j<n; i++,j++; 1,1; 1,0) { 0: A 1: B } puts("");
    xfor (i=0,j=0; i<n,j<m; i++,j++; 1,1; 0,1) { 0: A 1: B } puts("");
}
EOF
    build in.c
    assert_equal "$(./out | xargs)" 'a0a1b0b1 a0b0 a5a6b0b-1 a0b0a1b1 b0a0b1a1 a0a1b0'
}

test_openmp() {
    build "$INPUTS/openmp.c" "${STRICT[@]}" -fopenmp
    assert_equal "$(OMP_NUM_THREADS=3 OMP_WAIT_POLICY=passive ./out)" "sum $((40 * 780)) threads 7
parallel-for $((40 * 40 + 820)) 0
for $((40 * 3)) 0
inner-for $((2 * 15)) 0"
}

test_examples_give_the_originals_results() {
    local examples=$SOURCE_DIR/docs/examples/xfor kernel version
    for kernel in mvt 3mm syr2k gauss; do
        "$CC" -DN=37 -DORIGINAL "$examples/$kernel.c" -o original
        ./original >wanted
        ! grep -qx 0000000000000000 wanted || fail "$kernel computes nothing"
        for version in XFOR BY_HAND; do
            build "$examples/$kernel.c" -DN=37 -D$version -I"$examples" -Wall -Wextra -Werror
            assert_equal "$(./out)" "$(cat wanted)" "$kernel, $version"
        done
    done
}

test_the_rest_passes_through() {
    cat >in.c <<'EOF'
/* xfor (a; b) */ // xfor ( \
xfor (still a comment
#define LOOP xfor (unbalanced
#if 0
xfor (don't
#endif
const char *s = "xfor (\" xfor (", *r = R"x(" xfor ( )x", c = '"';
int xfor_all, xfor; void f(struct t *p) { p->xfor(1'000); }
EOF
    printf '\t\r\n/* \xe9 */ end' >>in.c
    objgrind xfor in.c | sed '1,/^#line 1 "in.c"$/d' | cmp - in.c
}

test_lines_and_columns_point_at_the_source() {
    cat >'my "in".c' <<'EOF'
void f(int n, double x) {
#ifdef ABSENT
    xfor (int i = 0; i < n; i++; 1; 0) { 0: ; }
#else /* a comment
         of two lines */
    first;
#endif
    xfor (int i = 0, j = 0; i < n,
          j < x; i++, j++; 1, 1; 0, 0) {
    0: n = n +
           second;
    1: third; } fourth;
#line 100 "other.y"
    xfor (int i = 0; i < 2; i++; 1; 0) { 0: fifth; }
}
EOF
    local ending places
    for ending in '' $'\r'; do
        sed -i "s/\$/$ending/" 'my "in".c'
        [[ -z $ending ]] || sed -i $'1s/^/\xef\xbb\xbf/' 'my "in".c'
        objgrind xfor 'my "in".c' -o out.c
        places=$(gcc -fsyntax-only out.c 2>&1 | sed -n 's/: error.*//p' | sort -u | tr '\n' ' ') || true
        assert_equal "$(sed -E 's/"in".c:9:[0-9]+/"in".c:9/' <<<"${places//my /}")" \
            '"in".c:11:12 "in".c:12:17 "in".c:12:8 "in".c:6:5 "in".c:9 other.y:100:45 '
    done
}

test_a_profile_points_at_the_source() {
    local examples=$SOURCE_DIR/docs/examples/xfor inner
    CC=gcc build "$examples/mvt.c" -g -O2 -DN=200 -I"$examples"
    profile -- ./out
    inner=$(grep -n 'xfor (int j0' "$examples/mvt.c" | cut -d: -f1)
    assert_json report.json ".loops[] | select(.site == \"mvt.c:$inner\") | .objects[] |
        select(.name == \"x2\") | .events.Dw == 200 * 200"
}

# refuses PLACE CAUSE SOURCE
refuses() {
    printf '\n%s\n' "$3" >in.c
    assert_fails 2 "in.c:$1: $2" objgrind xfor in.c -o out.c
    assert_equal "$(cat out.c)" kept
}

test_errors() {
    local one='xfor (i=0; i<n; i++; 1; 0)' two='xfor (i=0,j=0; i<n,j<n; i++,j++; 1,1; 0,0)'
    echo kept >out.c
    refuses 2:7 'expected 5 clauses' 'xfor (i=0; i<n; i++) { 0: ; }'
    refuses 2:16 'expected as many tests' 'xfor (i=0,j=0; i<n; i++,j++; 1,1; 0,0) { 0: ; }'
    refuses 2:12 'expected a test' 'xfor (i=0; i!=n; i++; 1; 0) { 0: ; }'
    refuses 2:12 "the steps of 'i' never make" 'xfor (i=0; i<n; i--; 1; 0) { 0: ; }'
    refuses 2:12 "'i*i' is not affine" 'xfor (i=0; i*i<n; i++; 1; 0) { 0: ; }'
    refuses 2:14 "'2.5' is not an integer" 'xfor (i=0; i<2.5; i++; 1; 0) { 0: ; }'
    refuses 2:20 'a step must be an integer constant' 'xfor (i=1; i<n; i+=i; 1; 0) { 0: ; }'
    refuses 2:22 'a grain must be at least 1' 'xfor (i=0; i<n; i++; 0; 0) { 0: ; }'
    refuses 2:25 "a loop's first value and offset" 'xfor (i=0; i<n; i++; 1; i) { 0: ; }'
    refuses 2:14 'a number here is past' 'xfor (i=0; i<99999999999999999999; i++; 1; 0) { 0: ; }'
    refuses 2:30 'label 1 names no loop' "$one { 1: ; }"
    refuses 2:30 'expected a label' "$one { f(); }"
    refuses 2:34 "this '(' has no match" "$one { 0: f(; }"
    refuses 2:33 "a statement may not change the index 'i'" "$one { 0: i++; }"
    refuses 2:51 "'j' is an index of loop 1" "$two { 0: f(j); }"
    refuses 2:46 'an #if must end' "$two { 0: ;"$'\n#if A\n1: ;\n#endif\n}'
    refuses 2:1 'collapse and linear' $'#pragma omp for collapse(2)\n'"$one { 0: ; }"
    refuses 3:33 'break cannot leave' $'#pragma omp for\n'"$one { 0: break; }"
    assert_fails 2 'is an input' objgrind xfor out.c -o out.c
    iconv -t UTF-16 in.c >wide.c
    assert_fails 2 UTF-16 objgrind xfor wide.c
}

test_limits() {
    local k deep='' inside='' closers='' inits='' tests='' steps='' grains='' offsets='' body=''
    for k in {1..17}; do
        deep+="xfor (i$k=0; i$k<2; i$k++; 1; 0) "
        inside+="xfor (i$k=0; i$k<2; i$k++; 1; 0) { 0: "
        closers+='}'
    done
    echo "$deep { 0: ; }" >in.c
    assert_fails 2 'at most 16 deep' objgrind xfor in.c
    echo "${deep#* 0) } { 0: ; }" >in.c
    assert_equal "$(objgrind xfor in.c | grep -c 'for (')" 16
    echo "$inside ; $closers" >in.c
    assert_fails 2 'at most 8 nests' objgrind xfor in.c
    printf 'xfor (i=0; i<%d; i++; 1; 0) { 0: ; }\n' {1..4097} >in.c
    assert_fails 2 'in.c:4097:1: a file may have at most 4096 nests' objgrind xfor in.c
    assert_fails 2 'limit of 16 MiB' objgrind xfor /dev/zero

    for k in {0..11}; do
        inits+=",i$k=0" tests+=",i$k<n$k" steps+=",i$k++" grains+=,1 offsets+=",m$k" body+=" $k: ;"
    done
    echo "xfor (${inits#,}; ${tests#,}; ${steps#,}; ${grains#,}; ${offsets#,}) { $body }" >in.c
    assert_fails 2 'in.c:1:1: this nest is too complex; try --compact' objgrind xfor in.c

    # Few operations, but on huge numbers.
    deep=''
    for k in 1 2 3 4; do
        deep+="xfor (a$k=0,b$k=0,c$k=0; a$k<10000000000000$k*n,b$k<1000000000007$k*n,c$k<n;"
        deep+="a$k++,b$k++,c$k++; 1000000000003$k,1000000000007$k,100000000009$k;"
        deep+="3*a$((k - 1)),$k*b$((k - 1)),9*c$((k - 1)))"
    done
    echo "$deep { 0: ; 1: ; 2: ; }" >in.c
    assert_fails 2 'too complex' objgrind xfor in.c
}

run_tests "$@"
