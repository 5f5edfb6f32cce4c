# shellcheck shell=bash
# Each of these ends the shell, saying why, unless it holds.

fail() {
    echo "$*" >&2
    exit 1
}

# assert_equal ACTUAL EXPECTED [WHAT]
assert_equal() {
    [[ $1 == "$2" ]] || fail "${3:-value}: got '$1', wanted '$2'"
}

# assert_near ACTUAL EXPECTED PERCENT [WHAT]
assert_near() {
    awk -v a="$1" -v e="$2" -v p="$3" \
        'BEGIN { d = a - e; exit !(a ~ /^-?[0-9]/ && d * d <= (e * p / 100) ^ 2) }' ||
        fail "${4:-value}: got '$1', wanted $2 within $3%"
}

# assert_contains FILE TEXT
assert_contains() {
    grep -qF -- "$2" "$1" || fail "$1 lacks '$2':"$'\n'"$(head -40 "$1")"
}

# assert_json FILE FILTER: the jq filter must yield true, and nothing else. `jq -e` would pass an
# empty file, any number or list, and a false that is not the last answer.
assert_json() {
    local answers
    answers=$(jq "$2" "$1") || fail "$1 cannot be read by $2"
    [[ $(uniq <<<"$answers") == true ]] || fail "$1 fails $2"
}

# assert_between ACTUAL LEAST MOST [WHAT]
assert_between() {
    [[ $1 =~ ^[0-9]+$ && $1 -ge $2 && $1 -le $3 ]] || fail "${4:-value}: got '$1', wanted $2 to $3"
}

# assert_fails STATUS TEXT COMMAND...: the command exits so, with TEXT on standard error.
assert_fails() {
    local wanted=$1 text=$2 status=0
    shift 2
    "$@" >failed.out 2>failed.err || status=$?
    assert_contains failed.err "$text"
    assert_equal "$status" "$wanted" "exit status of $*"
}
