#!/bin/bash
# Thread-local variables, and large arrays in stack frames.
# shellcheck source=tests/system/lib.sh
source "$(dirname "$0")/lib.sh"

check_threads() {
    profile -- ./threads
    assert_equal "$(object_named counters kind bytes blocks)" "tls $((3 * 1001)) 5"
    assert_equal "$(object_named tucked kind bytes blocks)" "tls $((3 * 12)) 5"
    # The C library also clears each copy, so only the program's own loops are counted.
    assert_equal "$(writes_in touch counters) $(writes_in touch_library tucked)" "5005 15"
}

# writes_in FUNCTION OBJECT
writes_in() {
    jq --arg owner "$1" --arg name "$2" '[.loops[] | select(.function == $owner) | .objects[] |
        select(.name == $name) | .events.Dw] | add' report.json
}

test_thread_locals_of_a_program_and_its_library() {
    compile locals/library.c -shared -fPIC
    compile locals/threads.c -pthread ./library
    check_threads
}

test_thread_locals_of_a_static_program() {
    compile locals/threads.c "$PROGRAMS/locals/library.c" -pthread -static
    check_threads
}

check_frames() {
    compile locals/frames.c "$@"
    profile -- ./frames
    assert_equal "$(object_named second kind type site bytes blocks Dw)" \
        "stack int[20000] $(site_of locals/frames.c '/* two') 80000 3 60000" "$*"
    assert_equal "$(object_named level bytes blocks Dw)" "40000 5 10000" "level, $*"
    assert_equal "$(values '.objects | sort_by(.name)[] | select(.kind == "stack" and .type)' \
        name Dw Dr | xargs)" "abandoned 1100 0 aligned 3000 0 beside 2500 0 first 3072 0 \
level 10000 0 second 60000 0 shared 1500 0" "$*"
}

test_gcc_frames() {
    check_frames -O0
    check_frames -O2
}

test_clang_frames() {
    need clang
    TEST_CC=clang check_frames -O0
    TEST_CC=clang check_frames -O2
}

# The probes are writes too, so only those of `fill` are counted.
test_frames_that_are_probed() {
    local compiler
    for compiler in gcc $(command -v clang); do
        TEST_CC=$compiler compile locals/frames.c -fstack-clash-protection
        profile -- ./frames
        assert_equal "$(writes_in fill second) $(writes_in fill first) $(writes_in fill aligned)" \
            "60000 3072 3000" "$compiler"
    done
}

test_fortran_frames() {
    need gfortran
    compile locals/frames.f90 -O1 -fno-inline -fno-ipa-modref -fno-ipa-pure-const
    profile -- ./frames
    assert_equal "$(object_named scratch kind type bytes Dw)" "stack integer(kind=4)(40,50) 8000 4000"
}

test_short_calls_are_followed_in_bursts() {
    compile locals/frames.c
    profile -- ./frames 1000
    assert_equal "$(object_named spare blocks Dw)" "1000 1000"
    profile -- ./frames 1000000
    assert_between "$(object_named spare blocks)" 2048 10240
    assert_equal "$(object_named second Dw)" 60000
}

run_tests "$@"
