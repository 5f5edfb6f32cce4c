#!/bin/bash
# Times diff on large profiles. Usage: tests/bench/diff.sh BUILD_DIR
set -euo pipefail
generator=$(realpath "$(dirname "$0")/large_profile.awk")
PATH=$(realpath "$1")/bin:$PATH
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"

for rows in 10000 1000000; do
    awk -v rows=$rows -f "$generator" >old
    awk -v rows=$((rows + rows / 50)) -f "$generator" >new
    for format in text json; do
        /usr/bin/time -f "$rows rows as $format: %e s, %M KiB" \
            objgrind diff --format=$format old new >/dev/null
    done
done
