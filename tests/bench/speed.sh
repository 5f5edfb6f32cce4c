#!/bin/bash
# Times objgrind with its defaults beside Valgrind's own tools, given the same L1 and last level.
# usage: BUILD_DIR=... [ROUNDS=3] [TOOLS="cachegrind objgrind"] speed.sh [WORKLOAD...]
set -euo pipefail
# shellcheck source=tests/bench/workloads.sh
source "$(dirname "$0")/workloads.sh"
PATH=${BUILD_DIR:?}/bin:$PATH
valgrind=${VALGRIND:-valgrind}
read -ra tools <<<"${TOOLS:-native none cachegrind callgrind objgrind}"

enter_bench_folder
echo "$("$valgrind" --version), $(nproc) cores, ${caches[*]}; the best of ${ROUNDS:=3} rounds"

# Prints the wall seconds of one run, after checking that it gave the program's own output.
time_run() {
    local name=$1 tool=$2 launcher start
    case $tool in
    native) launcher=(env) ;;
    none) launcher=("$valgrind" -q --tool=none) ;;
    objgrind) launcher=(objgrind run --log-file=log --) ;;
    *) launcher=("$valgrind" --log-file=log "--tool=$tool" --cache-sim=yes "${caches[@]}") ;;
    esac
    start=$EPOCHREALTIME
    workload "$name" "${launcher[@]}" >output
    echo "$name $tool $start $EPOCHREALTIME"
    cmp output expected >&2
    [[ $tool != objgrind ]] || compgen -G 'objgrind.out.*' >/dev/null
    rm -f ./*grind.out.*
}

print_table() {
    local name round tool
    for name; do
        workload "$name" env >expected
        for ((round = 0; round < ROUNDS; round++)); do
            for tool in "${tools[@]}"; do
                time_run "$name" "$tool"
            done
        done
    done | awk -v tools="${tools[*]}" -f "$BENCH_DIR/speed.awk"
}

if (($#)); then
    print_table "$@"
else
    print_table "${WORKLOADS[@]}"
    printf '\nPrograms that nothing was tuned to\n'
    print_table "${UNTUNED_WORKLOADS[@]}"
    printf '\nStart-up\n'
    ROUNDS=$((5 * ROUNDS)) print_table true
fi
