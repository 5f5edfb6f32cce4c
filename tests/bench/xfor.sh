#!/bin/bash
# The figures of docs/xfor.md. Usage: tests/bench/xfor.sh BUILD_DIR [translate|native|diff]...
set -euo pipefail
examples=$(realpath "$(dirname "$0")/../../docs/examples/xfor")
generator=$(realpath "$(dirname "$0")/../programs/xfor/random_nests.c")
PATH=$(realpath "$1")/bin:$PATH
shift
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"
read -ra kernels <<<"${KERNELS:-mvt 3mm syr2k gauss}"

# Aligned loops, or the same loop may be faster in one version by where it falls.
build() {
    objgrind xfor "$examples/$1.c" -o "$1.c"
    for version in ORIGINAL BY_HAND XFOR; do
        gcc -g -O3 -mavx2 -falign-loops=64 -I"$examples" -D$version "$1.c" -o $version
    done
}

time_translation() {
    local TIMEFORMAT=%R
    echo "$2: $(wc -l <"$1") lines, $(grep -c '^ *xfor' "$1") headers," \
        "$(for _ in 1 2 3; do time objgrind xfor "$1" -o out.c; done 2>&1 | sort -n | head -1) s"
}

measure_translate() {
    for _ in {1..26}; do cat "$examples"/*.c; done >examples.c
    time_translation examples.c "the examples, repeated"
    gcc "$generator" -o random_nests
    for count in 15 250; do
        ./random_nests 1 $count >random.c
        # Plain C makes up the rest.
        awk '{ print } END { while (NR++ < 5000) print "int f" NR "(int x) { return x + 1; }" }' \
            random.c >padded.c
        time_translation padded.c "$count random nests"
    done
}

# The versions take turns, and each gives its best time.
measure_native() {
    echo "kernel original by-hand xfor xfor/by-hand"
    for kernel in "${kernels[@]}"; do
        build "$kernel"
        for _ in 1 2 3 4; do
            for version in ORIGINAL BY_HAND XFOR; do
                echo "$version $(./$version 3 | sed -n 1p)"
            done
        done | awk -v kernel="$kernel" '!($1 in best) || $2 < best[$1] { best[$1] = $2 }
            END { print kernel, best["ORIGINAL"], best["BY_HAND"], best["XFOR"],
                  best["XFOR"] / best["BY_HAND"] }'
    done
}

measure_diff() {
    for kernel in "${kernels[@]}"; do
        build "$kernel"
        for version in ORIGINAL XFOR; do
            objgrind run --I1=32K,8,64 --D1=32K,8,64,plru --L2=512K,8,64,rrip,physical \
                --LL=32M,16,64,physical --log-file=log \
                --objgrind-out-file=$version.profile -- ./$version >/dev/null
        done
        echo "$kernel"
        objgrind diff ORIGINAL.profile XFOR.profile
    done
}

(($#)) || set -- translate native diff
for part; do
    "measure_$part"
done
