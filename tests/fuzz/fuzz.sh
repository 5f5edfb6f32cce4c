#!/bin/bash
# usage: tests/fuzz/fuzz.sh SECONDS [TARGET...]
# Builds the fuzzer in build-fuzz/, and runs each target (default: all) for that long, one on each
# core. With 0 it only runs the seeds. SEED chooses the mutations (default: 1).
# What it learns stays in build-fuzz/corpus, and inputs that fail go to build-fuzz/failed.
set -euo pipefail
source_dir=$(realpath "$(dirname "$0")/../..")
build_dir=$source_dir/build-fuzz
seeds=$source_dir/tests/fuzz/seeds

build() {
    local sanitizers='-fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all'
    sanitizers+=' -fno-sanitize-coverage=trace-cmp' # That took a third of the time
    [[ -x $source_dir/configure ]] || autoreconf -i "$source_dir"
    mkdir -p "$build_dir/failed"
    # Optimising would take three times as long to build.
    [[ -f $build_dir/Makefile ]] || (cd "$build_dir" &&
        ../configure -q CC=clang CFLAGS="-O0 -w -gline-tables-only $sanitizers")
    make -s -j"$(nproc)" -C "$build_dir" tests/fuzz/fuzzer >/dev/null
}

# fuzz SECONDS TARGET
fuzz() {
    local folder status=0 length=-max_total_time=$1 corpus=$build_dir/corpus/$2 fixtures
    (($1)) || length=-runs=0
    folder=$(mktemp -d)
    mkdir -p "$corpus" "$folder/objgrind" "$folder/fixtures"
    mapfile -t fixtures < <(compgen -G "$source_dir/tests/fixtures/*.$2")
    ((${#fixtures[@]} == 0)) || cp "${fixtures[@]}" "$folder/fixtures"
    # Leaks are looked for once, at the end.
    (cd "$folder" && FUZZ_TARGET=$2 XDG_CONFIG_HOME=$folder DEBUGINFOD_URLS='' \
        ASAN_OPTIONS=handle_abort=1 UBSAN_OPTIONS=print_stacktrace=1 \
        "$build_dir/tests/fuzz/fuzzer" "$length" -seed="${SEED:-1}" -max_len=32768 -timeout=20 \
        -entropic=0 -detect_leaks=0 -close_fd_mask=3 -artifact_prefix="$build_dir/failed/$2-" \
        "$corpus" "$seeds/$2" fixtures >log 2>&1) || status=$?
    if ((status)); then
        echo "$2 FAILED"$'\n'"$(grep -vE '^(#[0-9]+\s|INFO|\sNEW_FUNC|Base64|0x)' "$folder/log" | head -60)"
    else
        echo "$2: $(awk '/DONE/ { print substr($1, 2), "inputs,", $4, "edges" }' "$folder/log")"
    fi
    rm -rf "$folder"
    ((status == 0))
}

seconds=${1:?usage: $0 SECONDS [TARGET...]}
shift
(($#)) || set -- "$seeds"/*
build
export source_dir build_dir seeds
export -f fuzz
# shellcheck disable=SC2016 # The inner shell expands this
printf '%s\n' "${@##*/}" | xargs -n 1 -P "$(nproc)" bash -c 'fuzz "$@"' fuzz "$seconds"
