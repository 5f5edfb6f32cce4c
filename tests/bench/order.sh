#!/bin/bash
# The figures of docs/order.md.
# usage: BUILD_DIR=... order.sh many               times a program of 50,000 functions
#        BUILD_DIR=... order.sh relink ARGUMENT... in a folder of one program's *.o; LIBS are added
set -euo pipefail
PATH=${BUILD_DIR:?}/bin:$PATH
caches=("--I1=32K,8,64" "--D1=32K,8,64" "--L2=512K,8,64" "--LL=32M,16,64")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# In assembly, which builds in a second. Each function calls two that are far from it.
many() {
    awk -v count=50000 'BEGIN {
        for (place = 0; place < count; place++) {
            i = place * 7919 % count
            name = i ? "f" i : "main"
            printf ".section .text.%s,\"ax\"\n.p2align 4\n.globl %s\n.type %s,@function\n%s:\n",
                name, name, name, name
            for (turn = 0; turn < (i ? 1 : 10); turn++)
                for (callee = 2 * i + 1; callee <= 2 * i + 2; callee++)
                    print callee < count ? "call f" callee : "nop"
            printf "xor %%eax, %%eax\nret\n.size %s, . - %s\n", name, name
        }
        print ".section .note.GNU-stack,\"\",@progbits"
    }' >"$scratch/many.s"
    cd "$scratch"
    gcc many.s -o many
    objgrind run -q "${caches[@]}" --trace=yes -- ./many
    time objgrind order --script=order.ld --top=1
}

misses() {
    objgrind run -q "${caches[@]}" --objgrind-out-file="$scratch/profile" -- "$@" | cksum
    objgrind report --format=json "$scratch/profile" | jq -c '.totals | {I1mr, D1m: (.D1mr + .D1mw)}'
}

relink() {
    local linker libraries
    read -ra libraries <<<"${LIBS:-}"
    gcc ./*.o "${libraries[@]}" -o "$scratch/app"
    echo "before: $(misses "$scratch/app" "$@" | xargs)"
    objgrind order "${caches[@]}" --script="$scratch/order.ld" -o "$scratch/order.json" \
        -- "$scratch/app" "$@" >/dev/null
    jq -c '.code[], .data[]' "$scratch/order.json"
    for linker in bfd lld; do
        gcc -fuse-ld=$linker ./*.o "${libraries[@]}" -Wl,-T,"$scratch/order.ld" -o "$scratch/app"
        echo "$linker: $(misses "$scratch/app" "$@" | xargs)"
    done
}

"$@"
