#!/bin/bash
# Holds objgrind's memory to its bound: 100 MB, an eighth of what the program touches, and 64 bytes
# for each live block. Ours is the peak resident size of the recorder's process and of the engine,
# less that of `--tool=none`. The ring between the two counts in both.
# Where there are several threads, each is allowed 6 MB more.
# usage: BUILD_DIR=... memory.sh [array|random|blocks|heap|threads=SIZE...], such as heap=10G or blocks=5M
set -euo pipefail
valgrind=${VALGRIND:-valgrind}
(($#)) || set -- array=1G random=1G blocks=5M
BUILD_DIR=$(realpath "${BUILD_DIR:?}")
# shellcheck source=tests/bench/workloads.sh
. "$(dirname "$0")/workloads.sh"
enter_scratch_folder
wrap_engine
gcc -g -O2 "$BENCH_DIR/footprint.c" -o footprint
gcc -g -O2 -fopenmp "$BENCH_DIR/crowd.c" -o crowd

status=0
printf '%-14s %11s %9s %12s %10s %8s %9s\n' \
    Case "Touched MB" Blocks "Recorder MB" "Engine MB" "Ours MB" "Bound MB"
for case; do
    command=(./footprint "${case%=*}" "$(numfmt --from=auto "${case#*=}")")
    threads=0
    [[ $case != threads=* ]] || threads=${case#*=} command=(./crowd "${case#*=}")
    rm -f ./*.kib engine.usage profile
    /usr/bin/time -f %M -o none.kib "$valgrind" -q --tool=none "${command[@]}" >expected
    VALGRIND_LIB=$PWD/lib /usr/bin/time -f %M -o recorder.kib \
        "$valgrind" -q --tool=objgrind --objgrind-out-file=profile "${command[@]}" >output
    cmp output expected
    [[ -s profile ]]
    wait_for_engine
    read -r _ _ _ engine_kib <engine.usage
    read -r touched blocks <output
    recorder=$((($(<recorder.kib) - $(<none.kib)) * 1024)) engine=$((engine_kib * 1024))
    ours=$((recorder + engine)) bound=$((100000000 + touched / 8 + 64 * blocks + 6000000 * threads)) verdict=""
    ((ours <= bound)) || verdict="  over the bound" status=1
    printf '%-14s %11d %9d %12d %10d %8d %9d%s\n' "$case" $((touched / 1000000)) "$blocks" \
        $((recorder / 1000000)) $((engine / 1000000)) $((ours / 1000000)) $((bound / 1000000)) "$verdict"
done
exit "$status"
