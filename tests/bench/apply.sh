#!/bin/bash
# What `objgrind apply` adds to an allocation and its release, and what advised shifts gain.
#   BUILD_DIR=$PWD/build tests/bench/apply.sh
set -euo pipefail
bench=$(cd "$(dirname "$0")" && pwd)
PATH=${BUILD_DIR:?set BUILD_DIR to the build folder}/bin:$PATH
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

echo '<memories><memory name="near" size="1G" load-latency="1" node="0" default="true"/>
    <memory name="far" size="1G" load-latency="2" node="0"/></memories>' >memories.xml
gcc -g -O2 "$bench/allocate.c" -o allocate -lstdc++
objgrind run -q --objgrind-out-file=profile -- ./allocate >/dev/null
lines=$(grep -nF '/* planned */' "$bench/allocate.c" | cut -d: -f1 | paste -sd'|')
mapfile -t pins < <(objgrind report --format=json profile |
    jq -r ".objects[] | select(.site // \"\" | test(\"^allocate.c:($lines)$\")) | \"--pin=\(.name)=far\"")
objgrind place profile --memories=memories.xml "${pins[@]}" --plan=plan >/dev/null

./allocate 50000 >native
objgrind apply plan -o applied.json -- ./allocate 50000 >applied
jq -e '.matched == 2' applied.json >/dev/null
printf '%-16s %8s %8s %8s\n' "ns by route" native applied added
paste native applied | awk '{ printf "%-16s %8.1f %8.1f %8.1f\n", $1, $2, $4, $4 - $2 }'

gcc -g -O2 "$bench/../programs/lockstep.c" -o lockstep
objgrind advise --plan=shifts -- ./lockstep 1 >/dev/null
# best_of_five COMMAND...: in milliseconds.
best_of_five() {
    local start
    for _ in 1 2 3 4 5; do
        start=${EPOCHREALTIME/./}
        "$@" >/dev/null 2>&1
        echo $(((${EPOCHREALTIME/./} - start) / 1000))
    done | sort -n | sed -n 1p
}
echo "lockstep: $(best_of_five ./lockstep 1000) ms native," \
    "$(best_of_five objgrind apply shifts -- ./lockstep 1000) ms with its shifts"
