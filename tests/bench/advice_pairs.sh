# shellcheck shell=bash disable=SC2034
# The programs of the advice tests, at sizes that can be timed.

ADVICE_PROGRAMS=("adi.c:-DN=512 -DSTEPS=4" "adi.c:-DN=128 -DSTEPS=64" "mvt.c:-DN=2048 -DSTEPS=2"
    "product.c:-DN=256" "needleman.c:-DN=2048 -DSTEPS=1" "lockstep.c:-DN=256 -DSTEPS=100"
    "channels.c:-DN=512 -DSTEPS=8" "dgemm.c:-DN=256")

# The indices of what apply_advice can do: no struct layouts, and no loops without source.
applicable_advice() {
    jq '.advice | to_entries[] |
        select(.value | .groups == [] and .kind != "regroup" and all(.loops[]; test(":"))).key' "$1"
}

# Each source, the macro that edits it, and words of the advice that the edit follows.
STRUCT_EDITS="art.c EDITED parallel
particles.c EDITED parallel
accounts.c REORDERED Reorder
accounts.c POINTER pointer
tree.c PARALLEL parallel
tree.c POINTER pointer
list.c EDITED pool
gather.c EDITED Regroup
bodies.cc EDITED parallel
cells.f90 EDITED parallel"

# build_pair PATH MACRO FLAGS...: as ./original and ./edited.
build_pair() {
    local compiler=(gcc)
    [[ $1 != *.cc ]] || compiler=(g++)
    [[ $1 != *.f90 ]] || compiler=(gfortran -cpp)
    "${compiler[@]}" -g -O2 "${@:3}" "$1" -o original
    "${compiler[@]}" -g -O2 "${@:3}" "-D$2" "$1" -o edited
}
