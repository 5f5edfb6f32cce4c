#!/bin/bash
# What tracing adds to a run, the size of the trace, and the times of `replay` and of
# `advise -- ./app` beside a run's and Callgrind's.
# usage: BUILD_DIR=... [ROUNDS=3] [STEPS="run traced replay"] trace.sh [WORKLOAD...]
set -euo pipefail
# shellcheck source=tests/bench/workloads.sh
source "$(dirname "$0")/workloads.sh"
PATH=${BUILD_DIR:?}/bin:$PATH
read -ra steps <<<"${STEPS:-run traced replay advise callgrind}"
(($#)) || set -- "${WORKLOADS[@]}"

enter_bench_folder

# take_step STEP WORKLOAD
take_step() {
    case $1 in
    run) workload "$2" objgrind run -q --objgrind-out-file=plain -- ;;
    traced) workload "$2" objgrind run -q --trace=yes --objgrind-out-file=live -- ;;
    replay) objgrind replay objgrind.trace.live --objgrind-out-file=again ;;
    advise) workload "$2" objgrind advise -o advice.txt -- ;;
    callgrind) workload "$2" "${VALGRIND:-valgrind}" -q --tool=callgrind --cache-sim=yes "${caches[@]}" ;;
    esac >output
}

# Prints the least wall seconds of each step. The steps take turns, so that they share any drift.
time_steps() {
    local round step start
    for ((round = 0; round < ${ROUNDS:-3}; round++)); do
        for step in "${steps[@]}"; do
            start=$EPOCHREALTIME
            take_step "$step" "$1"
            echo "$step $start $EPOCHREALTIME"
        done
    done | awk -v steps="${steps[*]}" '
        !($1 in best) || $3 - $2 < best[$1] { best[$1] = $3 - $2 }
        END { for (i = 1; i <= split(steps, names); i++) printf " %9.2f", best[names[i]] }'
}

printf '%-9s%s %9s %12s\n' seconds "$(printf ' %9s' "${steps[@]}")" "trace, MB" "bytes/access"
for name; do
    printf '%-9s%s' "$name" "$(time_steps "$name")"
    [[ ! -e again ]] || cmp live again
    [[ ! -e live ]] || objgrind report --format=json live |
        jq -r --argjson bytes "$(stat -c %s objgrind.trace.live)" \
            '"\($bytes / 1e6) \($bytes / (.totals.Dr + .totals.Dw))"' | xargs printf ' %9.1f %12.3f'
    echo
done
