#!/bin/bash
# Times report and merge on large profiles. Usage: tests/bench/profile.sh BUILD_DIR
set -euo pipefail
generator=$(realpath "$(dirname "$0")/large_profile.awk")
PATH=$(realpath "$1")/bin:$PATH
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"

measure() {
    local label=$1
    shift
    /usr/bin/time -f "$label: %e s, %M KiB" objgrind "$@" >/dev/null
}

awk -v rows=1000000 -f "$generator" >large
for format in text json csv html; do
    measure "report as $format, 1,000,000 rows" report --format="$format" large
done

awk -v rows=10000 -f "$generator" >rank
for count in 10 1000; do
    mapfile -t ranks < <(yes rank | head -n "$count")
    measure "merge $count profiles of 10,000 rows" merge "${ranks[@]}" -o merged
done
