#!/bin/bash
# Applies each piece of advice for this host's caches, and sets the predicted misses beside those of
# the edited program and beside its native speed-up.
# usage: BUILD_DIR=... advice.sh [SOURCE:FLAGS...]
set -euo pipefail
programs=$(cd "$(dirname "$0")/../programs/advice" && pwd)
# shellcheck source=tests/programs/advice/apply.sh
source "$programs/apply.sh"
# shellcheck source=tests/bench/advice_pairs.sh
source "$(dirname "$0")/advice_pairs.sh"
PATH=${BUILD_DIR:?}/bin:$PATH
(($#)) || set -- "${ADVICE_PROGRAMS[@]}"

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# The least of seven, for the whole process.
native_seconds() {
    local start _
    for _ in {1..7}; do
        start=$EPOCHREALTIME
        ./app >/dev/null
        echo "$start $EPOCHREALTIME"
    done | awk '!best || $2 - $1 < best { best = $2 - $1 } END { print best }'
}

echo "Misses in millions: before, predicted, found"
for program; do
    source_file=${program%%:*}
    read -ra flags <<<"${program#*:}"
    cp "$programs/$source_file" "$programs/size.h" .
    build_app "$source_file" "${flags[@]}"
    before=$(native_seconds)
    objgrind advise -o advice.json -- ./app >/dev/null
    for index in $(applicable_advice advice.json); do
        cp "$programs/$source_file" .
        apply_advice "$source_file" advice.json ".advice[$index]"
        build_app "$source_file" "${flags[@]}"
        objgrind run -q --objgrind-out-file=profile -- ./app >/dev/null
        objgrind report --format=json profile | jq -r --slurpfile all advice.json --arg name "$program" \
            --argjson index "$index" --argjson ratio "[$before, $(native_seconds)]" '
            $all[0].advice[$index] as $advice | [$advice.before, $advice.after, .totals] as $runs |
            def misses($level): $runs | map((.[$level + "mr"] + .[$level + "mw"]) / 1e4 | round / 100);
            "\($name) \($advice.kind) \($advice.objects | join(",")): L1 \(misses("D1"))" +
                " L2 \(misses("D2")), speed-up \($ratio[0] / $ratio[1] * 100 | round / 100)"'
    done
done
