#!/bin/bash
# What `objgrind sample` adds to the wall time of the benchmark's programs, and to an allocation.
#   BUILD_DIR=build tests/bench/sample.sh [NAME...]    ("allocations" and "long" are names too)
set -euo pipefail
# shellcheck source=tests/bench/workloads.sh
. "$(dirname "$0")/workloads.sh"

OBJGRIND=$(realpath "${BUILD_DIR:?set BUILD_DIR to the build folder}")/bin/objgrind
ROUNDS=${ROUNDS:-5} ALLOCATIONS=5000000
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"

run() {
    if [[ $1 == allocations ]]; then
        "${@:2}" ./allocations "$ALLOCATIONS"
    elif [[ $1 == long ]]; then
        "${@:2}" /usr/bin/bzip2 -c text{,,,,,,,}
    else
        workload "$@"
    fi
}

# milliseconds NAME LAUNCHER...
milliseconds() {
    local start=${EPOCHREALTIME/[.,]/}
    run "$@" >/dev/null 2>&1
    echo $(((${EPOCHREALTIME/[.,]/} - start) / 1000))
}

# The least of each, taken in turn so that a change in the machine's load falls on both.
compare() {
    local native=999999 sampled=999999 round took
    for ((round = 0; round < ROUNDS; round++)); do
        took=$(milliseconds "$1" env)
        ((took > native)) || native=$took
        took=$(milliseconds "$1" "$OBJGRIND" sample --objgrind-out-file=profile --)
        ((took > sampled)) || sampled=$took
    done
    "$OBJGRIND" report --format=json profile |
        jq -r --arg name "$1" --argjson native "$native" --argjson sampled "$sampled" \
            '[$name, $native, $sampled, $sampled - $native,
              ([.objects[] | select(.kind == "heap").blocks] | add // 0), .totals.Samples] | @tsv'
}

prepare_workloads
gcc -g -O2 "$BENCH_DIR/allocations.c" -o allocations
(($#)) || set -- "${WORKLOADS[@]}" allocations long
{
    printf 'program\tnative ms\tsampled ms\tadded ms\tallocations\tsamples\n'
    for name; do
        compare "$name"
    done
} | expand -t 13
