#!/bin/bash
# The figures of docs/structs.md. Usage: tests/bench/structs.sh BUILD_DIR misses|native
set -euo pipefail
programs=$(realpath "$(dirname "$0")/../programs/structs")
PATH=$(realpath "$1")/bin:$PATH
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"

# Each source, the macro that edits it, and words of the advice that the edit follows.
readonly EDITS="art.c EDITED parallel
particles.c EDITED parallel
accounts.c REORDERED Reorder
accounts.c POINTER pointer
tree.c PARALLEL parallel
tree.c POINTER pointer
list.c EDITED pool
gather.c EDITED Regroup
bodies.cc EDITED parallel
cells.f90 EDITED parallel"

# build SOURCE MACRO FLAGS...: as ./original and ./edited.
build() {
    local compiler=(gcc)
    [[ $1 != *.cc ]] || compiler=(g++)
    [[ $1 != *.f90 ]] || compiler=(gfortran -cpp)
    "${compiler[@]}" -g -O2 "${@:3}" "$programs/$1" -o original
    "${compiler[@]}" -g -O2 "${@:3}" "-D$2" "$programs/$1" -o edited
}

measure_misses() {
    local misses='"\(.D1mr + .D1mw) \(.D2mr + .D2mw) \(.DLmr + .DLmw)"'
    build "$1" "$2"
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
    build "$1" "$2" -DSCALE=16
    awk -v name="$1 $2" -v before="$(best_seconds ./original)" -v after="$(best_seconds ./edited)" \
        'BEGIN { printf "%-22s %.3f s -> %.3f s, %.2f\n", name, before, after, before / after }'
}

while read -ra edit; do
    "measure_$2" "${edit[@]}" </dev/null
done <<<"$EDITS"
