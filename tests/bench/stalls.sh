#!/bin/bash
# Holds estimated stalls against native times, on the advice tests' programs and their edits.
# usage: stalls.sh BUILD_DIR FOLDER [build|estimate|clock|judge...] [-- OPTIONS FOR THE RUNS]
set -euo pipefail
programs=$(realpath "$(dirname "$0")/../programs")
# shellcheck source=tests/programs/advice/apply.sh
source "$programs/advice/apply.sh"
# shellcheck source=tests/bench/advice_pairs.sh
source "$(dirname "$0")/advice_pairs.sh"
PATH=$(realpath "$1")/bin:$PATH
mkdir -p "$2/versions"
cd "$2"
shift 2
steps=()
for (( ; $# > 0; )); do
    [[ $1 != -- ]] || { shift && break; }
    steps+=("$1")
    shift
done
((${#steps[@]})) || steps=(build estimate clock judge)
run_options=("$@")

# Cachegrind's model has no stalls, so the estimate has no say in which edits there are.
build_edits() {
    local source_file=${1%%:*} name=versions/${1// /} flags index
    read -ra flags <<<"${1#*:}"
    cp "$programs/advice/$source_file" "$programs/advice/size.h" .
    build_app "$source_file" "${flags[@]}"
    objgrind advise --model=cachegrind --D1=32K,8,64 --LL=512K,8,64 -o advice.json -- ./app >/dev/null
    mv app "$name@original"
    for index in $(applicable_advice advice.json); do
        cp "$programs/advice/$source_file" .
        apply_advice "$source_file" advice.json ".advice[$index]"
        build_app "$source_file" "${flags[@]}"
        mv app "$name@$(jq -r ".advice[$index].kind" advice.json)-$index"
    done
}

step_build() {
    local program macro _
    for program in "${ADVICE_PROGRAMS[@]}" skew.c:-DN=1024 both.c:-DN=512; do
        build_edits "$program"
    done
    while read -r program macro _; do
        build_pair "$programs/structs/$program" "$macro" -DSCALE=4
        mv original "versions/$program@original"
        mv edited "versions/$program@$macro"
    done <<<"$STRUCT_EDITS"
}

step_estimate() {
    local version
    for version in versions/*; do
        objgrind run -q "${run_options[@]}" --objgrind-out-file=profile -- "$version" >/dev/null
        objgrind report --format=json profile | jq -r --arg name "$version" '.totals |
            "\($name) \(.Stall) \(10 * (.D1mr + .D1mw) + 30 * (.D2mr + .D2mw) + 200 * (.DLmr + .DLmw))"'
    done >estimates
}

# Each time it is run it adds five rounds, of which the least counts.
step_clock() {
    local version start _
    for _ in {1..5}; do
        for version in versions/*; do
            start=$EPOCHREALTIME
            "$version" >/dev/null
            echo "$version $start $EPOCHREALTIME"
        done
    done >>clocks
}

step_judge() {
    awk 'function program(name) { sub("@.*", "", name); return name }
        function judge(kind, a, b,    speed_up) {
            speed_up = seconds[a] / seconds[b]
            if (kind == 1)
                printf "%-52s native %5.2f  stalls %6.2f  miss cost %6.2f\n", substr(b, 10),
                    speed_up, stalls[a] / stalls[b], cost[a] / cost[b]
            if (speed_up <= 1.1 && 1 / speed_up <= 1.1)
                return
            pairs[kind]++
            by_stalls[kind] += (speed_up > 1) == (stalls[a] > stalls[b])
            by_cost[kind] += (speed_up > 1) == (cost[a] > cost[b])
        }
        FILENAME == "clocks" { if (!seconds[$1] || $3 - $2 < seconds[$1]) seconds[$1] = $3 - $2; next }
        { names[++count] = $1; stalls[$1] = $2; cost[$1] = $3 }
        END {
            for (i = 1; i <= count; i++)
                for (j = 1; j <= count; j++)
                    if (program(names[i]) == program(names[j]) && names[j] !~ /@original/ &&
                        (names[i] ~ /@original/ || i < j))
                        judge(names[i] ~ /@original/ ? 1 : 2, names[i], names[j])
            split("before and after,two edits of one program", titles, ",")
            for (kind = 1; kind <= 2; kind++)
                printf "%s: %d pairs differ by over 10%%; stalls rank %d rightly, the miss cost %d\n",
                    titles[kind], pairs[kind], by_stalls[kind], by_cost[kind]
        }' clocks estimates
}

for step in "${steps[@]}"; do
    "step_$step"
done
