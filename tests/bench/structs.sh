#!/bin/bash
# The figures of docs/structs.md. Usage: tests/bench/structs.sh BUILD_DIR misses|native
set -euo pipefail
programs=$(realpath "$(dirname "$0")/../programs/structs")
# shellcheck source=tests/bench/advice_pairs.sh
source "$(dirname "$0")/advice_pairs.sh"
PATH=$(realpath "$1")/bin:$PATH
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"

measure_misses() {
    local misses='"\(.D1mr + .D1mw) \(.D2mr + .D2mw) \(.DLmr + .DLmw)"'
    build_pair "$programs/$1" "$2"
    objgrind advise --format=json -o advice.json -- ./original >/dev/null
    objgrind run -q --objgrind-out-file=profile -- ./edited >/dev/null
    echo "$1 $2: before $(jq -r ".advice[0].before | $misses" advice.json)," \
        "predicted $(jq -r --arg words "$3" "[.advice[] | select(.change | contains(\$words)).after |
            $misses][0] // \"no gain\"" advice.json)," \
        "found $(objgrind report --format=json profile | jq -r ".totals | $misses")"
}

best_seconds() {
    local TIMEFORMAT=%R
    for _ in 1 2 3; do time "$1" >/dev/null; done 2>&1 | sort -n | head -1
}

measure_native() {
    build_pair "$programs/$1" "$2" -DSCALE=16
    awk -v name="$1 $2" -v before="$(best_seconds ./original)" -v after="$(best_seconds ./edited)" \
        'BEGIN { printf "%-22s %.3f s -> %.3f s, %.2f\n", name, before, after, before / after }'
}

while read -ra edit; do
    "measure_$2" "${edit[@]}" </dev/null
done <<<"$STRUCT_EDITS"
