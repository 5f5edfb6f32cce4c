#!/bin/bash
# What the finer measurements cost. Usage: tests/bench/detail.sh BUILD_DIR bursts|full WORKLOAD...
set -euo pipefail
# shellcheck source=tests/bench/workloads.sh
. "$(dirname "$0")/workloads.sh"
build=$(realpath "$1")
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"

# A copy of the installation, whose engine has a clock around the collector.
prepare_bursts() {
    local libraries
    read -ra libraries < <(sed -n 's/^DEPS_LIBS = //p' "$build/Makefile")
    cp -a "$build/bin" "$build/libexec" .
    gcc -O2 -D_GNU_SOURCE -I"$BENCH_DIR/../.." "$BENCH_DIR/burst_clock.c" "$build"/analyzers/cli/*.o \
        "$build/libobjgrind.a" "${libraries[@]}" -pthread -lm -Wl,--wrap=collectors_start -o bin/objgrind
}

measure_bursts() {
    rm -f times
    BURST_TIMES=$PWD/times workload "$1" bin/objgrind run -q -- >/dev/null
    awk -v name="$1" '{ printf "%-10s %6.2f of %5.0f ms, %.2f%%\n", name, $1, $2, 100 * $1 / $2 }' times
}

measure_full() {
    local TIMEFORMAT=%R objgrind=$build/bin/objgrind
    rm -f objgrind.trace.*
    workload "$1" "$objgrind" run -q --trace=yes -- >/dev/null
    echo "$1: replay $({ time "$objgrind" replay >/dev/null; } 2>&1) s," \
        "with --detail=yes $({ time "$objgrind" replay --detail=yes >/dev/null; } 2>&1) s," \
        "curve $({ time "$objgrind" curve >/dev/null; } 2>&1) s"
}

prepare_workloads
cp /bin/true .
for program in "$BENCH_DIR/small_blocks.c" "$BENCH_DIR/../programs/structs/art.c"; do
    gcc -g -O2 "$program" -o "$(basename "$program" .c)"
done
[[ $2 != bursts ]] || prepare_bursts
for name in "${@:3}"; do
    "measure_$2" "$name"
done
