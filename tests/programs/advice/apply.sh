# shellcheck shell=bash
# Edits the programs of this folder as `objgrind advise` says, from its JSON alone.

REFERENCE_BLAS=/usr/lib/x86_64-linux-gnu/blas

# build_app SOURCE [FLAGS...]
build_app() {
    case $1 in
    *.f90) gfortran -g -O2 "$@" -o app ;;
    dgemm.c) gcc -g -O2 "$@" -o app "$REFERENCE_BLAS/libblas.so.3" -Wl,-rpath,"$REFERENCE_BLAS" ;;
    *) gcc -g -O2 "$@" -o app ;;
    esac
}

# pad_rows SOURCE ADVICE
pad_rows() {
    local name length
    length=$(jq -r '.change | capture("to (?<n>[0-9]+) elements").n' <<<"$2")
    for name in $(jq -r '.objects[] | sub(".*::"; "")' <<<"$2"); do
        sed -Ei -e "s/(double ${name}\[\w+\]|double\(\*$name\))\[N\]/\1[$length]/" \
            -e "s/(const \w+ ${name}_columns =).*/\1 $length;/" \
            -e "s/(:: $name\()n,/\1$length,/" "$1"
    done
}

# shift_starts SOURCE ADVICE
shift_starts() {
    local name bytes
    sed -Ei "s/(skipped_bytes\[CHANNELS\] =).*/\1 $(jq -r \
        '[.layout[].shift_bytes | tostring] | "{" + join(", ") + "};"' <<<"$2")/" "$1"
    while read -r name bytes; do
        [[ $name =~ ^[a-z]$ ]] || continue
        sed -Ei -e "s/^double ${name}\[LENGTH\]/double $name [LENGTH + $bytes \/ 8]/" \
            -e "s/\b${name}\[/&$bytes \/ 8 + /g" "$1"
    done < <(jq -r '.layout[] | "\(.object) \(.shift_bytes)"' <<<"$2")
}

# swap_loops SOURCE ADVICE: their heads are on adjacent lines.
swap_loops() {
    local outer inner
    read -r outer inner < <(jq -r '.loops | map(sub(".*:"; "")) | join(" ")' <<<"$2")
    sed -i -e "$outer{h;d}" -e "${inner}G" "$1"
}

# apply_advice SOURCE JSON_FILE FILTER
apply_advice() {
    local advice
    advice=$(jq -ec "$3" "$2")
    case $(jq -r .kind <<<"$advice") in
    pad-rows) pad_rows "$1" "$advice" ;;
    shift) shift_starts "$1" "$advice" ;;
    interchange) swap_loops "$1" "$advice" ;;
    esac
}
