#!/bin/bash
# Prints a command's branch totals under objgrind, and under Cachegrind without block chasing.
# usage: BUILD_DIR=... branches.sh COMMAND...
set -euo pipefail
valgrind=$(sed -n 's/^VALGRIND = //p' "${BUILD_DIR:?}/Makefile")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

echo "tool Bc Bcm Bi Bim"
"$BUILD_DIR/bin/objgrind" run -q --branch-sim=yes --objgrind-out-file="$scratch/profile" \
    -- "$@" >/dev/null
"$BUILD_DIR/bin/objgrind" report --format=json "$scratch/profile" |
    jq -r '.totals | "objgrind \(.Bc) \(.Bcm) \(.Bi) \(.Bim)"'
"$valgrind" --log-file="$scratch/log" --tool=cachegrind --cache-sim=no --branch-sim=yes \
    --vex-guest-chase=no --cachegrind-out-file="$scratch/counts" "$@" >/dev/null
sed -n 's/^summary: [0-9]*/cachegrind/p' "$scratch/counts"
