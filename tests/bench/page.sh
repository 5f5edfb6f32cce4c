#!/bin/bash
# Times opening and using a page. Usage: tests/bench/page.sh BUILD_DIR
set -euo pipefail
here=$(realpath "$(dirname "$0")")
# shellcheck source=tests/system/browser.sh
. "$here/../system/browser.sh"
PATH=$(realpath "$1")/bin:$PATH
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"

for objects in 100 10000 100000; do
    awk -v rows=$((10 * objects)) -f "$here/large_profile.awk" >profile
    objgrind report -o page.html profile
    echo "$objects objects, $(wc -c <page.html) bytes:" \
        "$(run_in_browser page.html "$here/page_timer.js" | sed -n 's/.*>TIMES \(.*\) END<.*/\1/p')"
done
