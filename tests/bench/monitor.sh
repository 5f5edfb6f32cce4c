#!/bin/bash
# Times a tap, and has the monitor check two rules at a steady rate of events.
#   BUILD_DIR=$PWD/build tests/bench/monitor.sh [local|global:MILLIONS_OF_EVENTS:MILLIONS_A_SECOND...]
set -euo pipefail
PATH=${BUILD_DIR:?set BUILD_DIR to the build folder}/bin:$PATH
export LC_ALL=C
source_dir=$(cd "$(dirname "$0")/../.." && pwd)
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"
gcc -O2 -I"$source_dir/objgrind/include" "$source_dir/tests/bench/taps.c" -o taps \
    -L"$BUILD_DIR/lib" -lobjgrind-tap

# measure SCOPE MILLIONS RATE. The memory is that of the largest process: program, agent or monitor.
measure() {
    local split=()
    [[ $1 == local ]] || split=(split)
    command time -qf '%e %M' -o usage objgrind monitor -o out.json --store=frames \
        --assert='t(Out[i]) - t(In[i]) <= 1s' --assert='t(In[i+100]) - t(In[i]) <= 1s' -- \
        ./taps "${2}000000" "$3" "${split[@]}" >tap_ns || true
    read -r seconds kilobytes <usage
    jq -r '[.events, .dropped, .assertions[0].verdict, .monitor_cpu_ns] | @tsv' out.json |
        awk -v scope="$1" -v tap="$(<tap_ns)" -v seconds="$seconds" -v kilobytes="$kilobytes" '{
            printf "%-7s %10d %9.1f %9d %-10s %7.1f %11.1f %7.1f\n", scope, $1, $1 / seconds / 1e6,
                $2, $3, tap, $4 / $1, kilobytes / 1024 }'
}

echo "With no monitor: $(./taps 1000000000 1000000) ns an event"
echo "On a queue: $(objgrind monitor -o out.json -- ./taps 500000) ns an event"
(($#)) || set -- local:10:10 local:100:10 global:10:6 global:100:6
printf '%-7s %10s %9s %9s %-10s %7s %11s %7s\n' Rule Events M/second Dropped Verdict 'Tap ns' 'Checking ns' MiB
for case; do
    IFS=: read -r scope millions rate <<<"$case"
    measure "$scope" "$millions" "$rate"
done
