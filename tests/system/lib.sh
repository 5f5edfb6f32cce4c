# shellcheck shell=bash
# System tests: a script sources this, defines test_* functions, and calls run_tests.
# Each test runs under `set -e` in an empty folder. To run some by hand:
#   BUILD_DIR=$PWD/build bash tests/system/NAME.sh [test_name...]

SOURCE_DIR=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
PROGRAMS=$SOURCE_DIR/tests/programs
PATH=${BUILD_DIR:?set BUILD_DIR to the build folder}/bin:$PATH
VALGRIND=$(sed -n 's/^VALGRIND = //p' "$BUILD_DIR/Makefile")
export VALGRIND LC_ALL=C.UTF-8
unset DEBUGINFOD_URLS
readonly SKIP_STATUS=77 TEST_SECONDS=120

# Counts must not depend on the host.
CACHES=("--I1=32K,8,64" "--D1=32K,8,64" "--L2=256K,8,64" "--LL=2M,16,64")

# shellcheck source=tests/system/assertions.sh
. "$SOURCE_DIR/tests/system/assertions.sh"

skip() {
    echo "$*"
    exit "$SKIP_STATUS"
}

need() {
    command -v "$1" >/dev/null || skip "$1 is not installed"
}

first_cpu() {
    awk '/^Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status
}

# compile SOURCE [FLAGS...]: builds tests/programs/SOURCE here, under its name less the suffix.
compile() {
    local source=$1 name=${1##*/} compiler
    shift
    case $source in
    *.cc) compiler=${TEST_CXX:-g++} ;;
    *.f90) compiler=gfortran ;;
    *) compiler=${TEST_CC:-gcc} ;;
    esac
    "$compiler" -g -O2 -I"$SOURCE_DIR/objgrind/include" "$PROGRAMS/$source" -o "${name%.*}" "$@"
}

# line_of SOURCE MARK: the number of the line in tests/programs/SOURCE that holds MARK.
line_of() {
    grep -nF -m1 -- "$2" "$PROGRAMS/$1" | cut -d: -f1
}

# profile [OPTIONS] -- PROGRAM...: writes ./profile, its report to ./report.json, and ./log.
profile() {
    objgrind run "${CACHES[@]}" --objgrind-out-file=profile --log-file=log "$@"
    objgrind report --format=json profile >report.json
}

# count OBJECT EVENT: from ./report.json.
count() {
    jq --arg name "$1" --arg event "$2" \
        '.objects[] | select(.name == $name) | .events[$event]' report.json
}

# site_of SOURCE MARK: that line, as a report gives it.
site_of() {
    echo "${1##*/}:$(line_of "$1" "$2")"
}

# values FILTER KEY...: members or events of what the filter finds in ./report.json, on one line.
values() {
    jq -r "$1"' | [(. + .events)[$ARGS.positional[]] | tostring] | join(" ")' report.json \
        --args "${@:2}"
}

# object_named NAME KEY...
object_named() {
    values ".objects[] | select(.name == \"$1\")" "${@:2}"
}

# object_at SOURCE MARK KEY...: of the object that is allocated on that line.
object_at() {
    values ".objects[] | select(.site == \"$(site_of "$1" "$2")\")" "${@:3}"
}

# loop_at SOURCE MARK KEY...
loop_at() {
    values ".loops[] | select(.site == \"$(site_of "$1" "$2")\")" "${@:3}"
}

# tables PROFILE: writes its sections to ./tables.json, for what no report shows.
tables() {
    awk -f "$SOURCE_DIR/tests/system/tables.awk" "$1" >tables.json
}

# calls CALLER CALLEE KEY...: from ./tables.json, summed over call sites. CALLER is a regex.
calls() {
    jq -r --arg caller "^($1)\$" --arg callee "$2" '. as $p | def name: $p.strings[$p.functions[.].name].text;
        [.calls[] | select((.callee | name) == $callee) |
            select($p.instructions[.instruction].function | name | test($caller))] as $calls |
        [$ARGS.positional[] as $key | [$calls[][$key]] | add // 0 | tostring] | join(" ")' \
        tables.json --args "${@:3}"
}

# eventually COMMAND...: waits until it succeeds, for 30 s at most.
eventually() {
    local deadline=$((SECONDS + 30))
    until "$@"; do
        ((SECONDS < deadline)) || { echo "gave up waiting for: $*" >&2 && return 1; }
        sleep 0.02
    done
}

# The ids of the processes that work in this test's folder, however they have detached themselves.
processes_of_test() {
    (cd / && find /proc/[0-9]*/cwd -maxdepth 0 \( -lname "$TEST_DIR" -o -lname "$TEST_DIR/*" \) \
        2>/dev/null | cut -d/ -f3) || true
}

no_process_is_left() {
    [[ -z $(processes_of_test) ]]
}

# end_processes WHY
end_processes() {
    local processes
    mapfile -t processes < <(processes_of_test)
    echo "$1; ending processes ${processes[*]}"
    kill -KILL "${processes[@]}"
}

# Waits for the end of its input.
watchdog() {
    read -rt "$TEST_SECONDS" || (($? == 1)) || end_processes "the test took over $TEST_SECONDS s"
}

# An engine has no parent to see its exit status, and may outlive its program, as its leak check
# does. So sanitizers report to files, which are read once every process has gone.
run_test() {
    local status running
    exec {running}> >(watchdog)
    (
        set -euo pipefail
        export ASAN_OPTIONS=log_path=$TEST_DIR.sanitizer
        export UBSAN_OPTIONS=log_path=$TEST_DIR.sanitizer:print_stacktrace=1
        cd "$TEST_DIR"
        "$1"
    ) {running}>&-
    status=$?
    exec {running}>&-
    if ! eventually no_process_is_left; then
        end_processes "the test did not end all that it started"
        status=1
    fi
    ! cat "$TEST_DIR".sanitizer.* 2>/dev/null || status=1
    return "$status"
}

run_tests() {
    local names=("$@") number=0 failures=0 name
    ((${#names[@]})) || mapfile -t names < <(compgen -A function test_)
    echo "1..${#names[@]}"
    for name in "${names[@]}"; do
        TEST_DIR=$(realpath "$(mktemp -d)")
        run_test "$name" >"$TEST_DIR.log" 2>&1 </dev/null
        case $? in
        0) echo "ok $((++number)) - $name" ;;
        "$SKIP_STATUS") echo "ok $((++number)) - $name # SKIP $(tail -1 "$TEST_DIR.log")" ;;
        *)
            echo "not ok $((++number)) - $name"
            sed 's/^/# /' "$TEST_DIR.log"
            failures=$((failures + 1))
            ;;
        esac
        rm -rf "$TEST_DIR" "$TEST_DIR.log" "$TEST_DIR".sanitizer.*
    done
    ((failures == 0))
}
