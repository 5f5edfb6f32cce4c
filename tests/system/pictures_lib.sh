# shellcheck shell=bash disable=SC2034
# What the tests of plots and pages share.
# shellcheck source=tests/system/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

FIXTURE=$SOURCE_DIR/tests/fixtures/version1.profile

# Names that gnuplot, SVG or HTML could take for more than text, as people should see them.
# Any that ran would leave the file `ran`, or set the page's title.
# shellcheck disable=SC2016,SC1003 # Nothing here is for the shell
ODD_NAMES=(
    '`touch ran`' '"`touch ran`"' "'.system('>ran').'" '\'"' @data \\" '@data $data' 'a_b^c{/x}&d~e'
    '</script><b>x</b>' '<!--<script>' '&#x<i>]]>&lt;' '=1+2' '%s%n%d 100%' 'a\x0aEND\x0a!>ran'
    '#1;"2' 'größe → ∑' '__proto__' '<img src onerror=document.title=1>'
)

# named_profile NAME...: object N has 1000 * (count - N) misses, in a function and file of its name.
named_profile() {
    local quoted=("${@//\\/\\\\}") i
    quoted=("${quoted[@]//\"/\\\"}")
    quoted=("${quoted[@]//\\\\x0a/\\x0a}")
    echo 'objgrind profile 1'
    printf '[run] source command host complete\n"simulation" "./app %s" "%s" 1\n' "${quoted[*]}" "${quoted[0]}"
    echo '[functions] name address'
    printf '"%s" 0\n' "${quoted[@]}"
    echo '[instructions] function address file line'
    for i in "${!quoted[@]}"; do echo "$i $i \"${quoted[i]}\" 7"; done
    echo '[objects] name kind bytes'
    for i in "${!quoted[@]}"; do echo "\"${quoted[i]}\" heap $((600 * (i + 1)))"; done
    echo '[costs] instruction object Dr D1mr D1mw'
    for i in "${!quoted[@]}"; do echo "$i $i 100000 $((1000 * ($# - i))) 0"; done
    echo '[end]'
}

# without_gnuplot ARGUMENTS...: runs objgrind where it finds no other program.
without_gnuplot() {
    PATH=$BUILD_DIR/bin objgrind "$@"
}
