#!/bin/bash
# The README and the tutorial do what they show. tests/packages.sh runs the README's install.
# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/lib.sh"

# On one line, and without the counts that depend on the loader and the host: thousands and shares.
essence() {
    tr -s ' \n' '  ' | sed -E 's/ [0-9.]+(K|%)/ N\1/g; s/^ | $//g'
}

test_the_tutorial_prints_what_it_shows() {
    export VALGRIND_OPTS="--I1=32K,8,64 --D1=32K,8,64 --L2=512K,8,64 --LL=32M,16,64"
    cp "$SOURCE_DIR/docs/examples/heat.c" .
    local line commands=0
    while IFS= read -r line; do
        if [[ $line == '$ '* ]]; then
            bash -c "${line#$ }" >printed 2>&1 </dev/null || fail "$line: $(<printed)"
            commands=$((commands + 1))
        else
            [[ $(essence <printed) == *"$(essence <<<"${line%...}")"* ]] || fail "no '$line' in $(<printed)"
        fi
    done < <(awk '/^```/ { inside = /console/; next } inside' "$SOURCE_DIR/docs/tutorial.md")
    assert_between "$commands" 10 30 commands
}

test_the_readmes_commands_run() {
    gcc -g -O2 "$SOURCE_DIR/docs/examples/heat.c" -o app
    # shellcheck disable=SC2317 # The README calls these. callgrind.sh runs the real viewer.
    {
        valgrind() { VALGRIND_LIB=$BUILD_DIR/libexec/objgrind "$VALGRIND" "$@"; }
        kcachegrind() { assert_contains "$1" plate; }
    }
    local line commands=0
    while read -r line; do
        case $line in
        ./bootstrap*) "$SOURCE_DIR/bootstrap" --help | grep -F "${line%%  *} " ;;
        *sudo*) ;;
        *)
            eval "$line" </dev/null
            commands=$((commands + 1))
            ;;
        esac
    done < <(grep '^    ' "$SOURCE_DIR/README")
    assert_between "$commands" 3 20 commands
}

test_every_page_is_listed_and_every_link_leads_somewhere() {
    cd "$SOURCE_DIR/docs"
    local page link target
    for page in *.md; do
        grep -qE "[ |]$page" ../README || fail "README does not list $page"
        while read -r link; do
            target=${link%%#*}
            [[ -e ${target:=$page} ]] || fail "$page links to $link"
            [[ $link != *#* ]] ||
                sed -nE 's/^#+ //; T; s/[^-[:alnum:] ]//g; s/ /-/g; p' "$target" | grep -ix -- "${link#*#}" >/dev/null ||
                fail "$page links to $link"
        done < <(grep -oP '\]\((?!https?:)\K[-\w./]*(\.\w+)?(#[-\w]+)?(?=\))' "$page" | grep '[.#]')
    done
}

run_tests "$@"
