#!/bin/bash
# Prints a command's seconds by default, with --values=yes, and under Callgrind.
# usage: BUILD_DIR=... values.sh COMMAND...
set -euo pipefail
valgrind=$(sed -n 's/^VALGRIND = //p' "${BUILD_DIR:?}/Makefile")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
TIMEFORMAT=%R

for values in no yes; do
    echo -n "--values=$values "
    time "$BUILD_DIR/bin/objgrind" run -q --values=$values --objgrind-out-file="$scratch/profile" \
        -- "$@" >/dev/null
done 2>&1
echo -n "callgrind "
{ time "$valgrind" --log-file="$scratch/log" --tool=callgrind --cache-sim=yes --LL=33554432,16,64 \
    --callgrind-out-file="$scratch/counts" "$@" >/dev/null; } 2>&1
