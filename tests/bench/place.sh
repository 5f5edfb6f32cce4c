#!/bin/bash
# Times `objgrind place` on seeded problems of several kinds.
#   BUILD_DIR=$PWD/build tests/bench/place.sh [OBJECTS...]
# KINDS, MACHINES and SEEDS narrow or widen the set.
set -euo pipefail
PATH=${BUILD_DIR:?set BUILD_DIR to the build folder}/bin:$PATH
export LC_ALL=C
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT

# write_problem KIND OBJECTS MEMORIES SEED
write_problem() {
    awk -v kind="$1" -v count="$2" -v memories="$3" -v seed="$4" -v folder="$folder" '
        function random() { state = state * 48271 % 2147483647; return state / 2147483647 }
        function below(bound) { return int(random() * bound) }
        function memory(name, share, load, store) {
            printf "<memory name=\"%s\" size=\"%.0f\" load-latency=\"%d\" store-latency=\"%d\"/>\n",
                name, int(total * share) * 4096, load, (kind == "stores") * store >xml
        }
        BEGIN {
            state = seed * 7919 + 12345
            csv = folder "/objects.csv"
            xml = folder "/memories.xml"
            print "name,bytes,load_misses,store_misses,born,died" >csv
            for (i = 0; i < count; i++) {
                pages = 1 + below(1000)
                loads = below(1000000)
                born = 0
                died = 1000000
                if (kind == "skewed") {
                    pages = int(2 ^ (18 * random()))
                    loads = below(3) ? int(pages * 2 ^ (14 * random())) : 0
                }
                if (kind == "weak") loads = 1000 * pages + below(100000)
                if (kind == "strong") loads = 1000 * pages + 100000
                if (kind == "streamed") loads = 64 * pages * (1 + below(4))
                if (kind == "phases" && below(4)) died = (born = 100000 * below(8)) + 99999
                if (kind == "lifetimes") died = (born = below(1000000)) + below(500000)
                total += pages * (kind == "phases" ? 0.35 : kind == "lifetimes" ? 0.25 : 1)
                printf "o%d,%.0f,%.0f,%d,%d,%d\n", i, pages * 4096, loads, below(500000), born,
                    died >csv
            }
            print "<memories>" >xml
            if (memories > 2) memory("SP", 0.02, 20, 20)
            memory("HBM", 0.2, 135, 150)
            memory("DRAM", memories > 3 ? 0.4 : 4, 200, 100)
            if (memories > 3) memory("NVRAM", 4, 20000, 40000)
            print "</memories>" >xml
        }'
}

# measure KIND OBJECTS MEMORIES SEED
measure() {
    write_problem "$@"
    local start=$EPOCHREALTIME
    objgrind place --objects="$folder/objects.csv" --memories="$folder/memories.xml" \
        --format=json >"$folder/result.json"
    local end=$EPOCHREALTIME
    jq -r '[.stall_cycles, .lower_bound, .methods[1].stall_cycles // 0] | @tsv' \
        "$folder/result.json" |
        awk -v problem="$(printf '%-10s %7d %8d %4d' "$@")" -v start="$start" -v end="$end" '{
            printf "%s %7.2f %10s %12s\n", problem, end - start,
                $1 == $2 ? "optimal" : sprintf("%.2g%%", 100 * ($1 - $2) / $2),
                $3 ? sprintf("+%.2g%%", 100 * ($3 - $1) / $1) : "none" }'
}

(($#)) || set -- 1000 100000
printf '%-10s %7s %8s %4s %7s %10s %12s\n' Kind Objects Memories Seed Seconds Gap Greedy
for objects; do
    for kind in ${KINDS:-random skewed weak strong streamed stores phases lifetimes}; do
        for memories in ${MACHINES:-2 3 4}; do
            for seed in ${SEEDS:-1}; do
                measure "$kind" "$objects" "$memories" "$seed"
            done
        done
    done
done
