# shellcheck shell=bash
# System tests: a script sources this, defines test_* functions, and calls run_tests.
# Each test runs under `set -e` in an empty folder. To run some by hand:
#   BUILD_DIR=$PWD/build bash tests/system/NAME.sh [test_name...]

SOURCE_DIR=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
PROGRAMS=$SOURCE_DIR/tests/programs
PATH=${BUILD_DIR:?set BUILD_DIR to the build folder}/bin:$PATH
export LC_ALL=C.UTF-8
unset DEBUGINFOD_URLS
readonly SKIP_STATUS=77

# Counts must not depend on the host.
CACHES=("--I1=32K,8,64" "--D1=32K,8,64" "--L2=256K,8,64" "--LL=2M,16,64")

fail() {
    echo "$*" >&2
    exit 1
}

skip() {
    echo "$*"
    exit "$SKIP_STATUS"
}

need() {
    command -v "$1" >/dev/null || skip "$1 is not installed"
}

# assert_equal ACTUAL EXPECTED [WHAT]
assert_equal() {
    [[ $1 == "$2" ]] || fail "${3:-value}: got '$1', wanted '$2'"
}

# assert_near ACTUAL EXPECTED PERCENT [WHAT]
assert_near() {
    awk -v a="$1" -v e="$2" -v p="$3" \
        'BEGIN { d = a - e; exit !(a ~ /^-?[0-9]/ && d * d <= (e * p / 100) ^ 2) }' ||
        fail "${4:-value}: got '$1', wanted $2 within $3%"
}

# assert_contains FILE TEXT
assert_contains() {
    grep -qF -- "$2" "$1" || fail "$1 lacks '$2':"$'\n'"$(head -40 "$1")"
}

# assert_json FILE FILTER: the jq filter must yield true.
assert_json() {
    jq -e "$2" "$1" >/dev/null || fail "$1 fails $2"
}

# assert_fails STATUS TEXT COMMAND...: the command exits so, with TEXT on standard error.
assert_fails() {
    local wanted=$1 text=$2 status=0
    shift 2
    "$@" >failed.out 2>failed.err || status=$?
    assert_contains failed.err "$text"
    assert_equal "$status" "$wanted" "exit status of $*"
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

run_tests() {
    local names=("$@") number=0 failures=0 name folder
    ((${#names[@]})) || mapfile -t names < <(compgen -A function test_)
    echo "1..${#names[@]}"
    for name in "${names[@]}"; do
        folder=$(mktemp -d)
        (
            set -euo pipefail
            cd "$folder"
            "$name"
        ) >"$folder.log" 2>&1 </dev/null
        case $? in
        0) echo "ok $((++number)) - $name" ;;
        "$SKIP_STATUS") echo "ok $((++number)) - $name # SKIP $(tail -1 "$folder.log")" ;;
        *)
            echo "not ok $((++number)) - $name"
            sed 's/^/# /' "$folder.log"
            failures=$((failures + 1))
            ;;
        esac
        rm -rf "$folder" "$folder.log"
    done
    ((failures == 0))
}
