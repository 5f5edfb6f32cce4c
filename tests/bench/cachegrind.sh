#!/bin/bash
# Prints the nine totals of a command under objgrind, under Cachegrind as it comes, and under
# Cachegrind when it keeps unused loads, as objgrind does.
# usage: BUILD_DIR=... cachegrind.sh COMMAND...
set -euo pipefail
valgrind=$(sed -n 's/^VALGRIND = //p' "${BUILD_DIR:?}/Makefile")
tools=$(sed -n 's/^VALGRIND_TOOL_DIR = //p' "$BUILD_DIR/Makefile")
events=(Ir I1mr ILmr Dr D1mr DLmr Dw D1mw DLmw)
caches=("--I1=32768,8,64" "--D1=32768,8,64" "--LL=2097152,16,64")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# The environment sets where the stack starts, so both tools must come from one folder.
ln -s "$BUILD_DIR"/libexec/objgrind/* "$tools/cachegrind-amd64-linux" "$scratch"
export VALGRIND_LIB=$scratch PYTHONHASHSEED=0

cachegrind() {
    "$valgrind" --log-file="$scratch/log" --tool=cachegrind --cache-sim=yes "${caches[@]}" \
        --cachegrind-out-file="$scratch/counts" "${@:2}" >/dev/null
    sed -n "s/^summary:/$1/p" "$scratch/counts"
}

echo "tool ${events[*]}"
"$valgrind" -q --tool=objgrind --model=cachegrind "${caches[@]}" \
    --objgrind-out-file="$scratch/profile" "$@" >/dev/null
"$BUILD_DIR/bin/objgrind" report --format=json "$scratch/profile" |
    jq -r '["objgrind", .totals[$ARGS.positional[]]] | join(" ")' --args "${events[@]}"
cachegrind cachegrind "$@"
cachegrind aligned --px-{default,file-backed}=allregs-at-each-insn "$@"
