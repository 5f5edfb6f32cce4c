#!/bin/bash
# Holds objgrind's memory to its bound: 100 MB, an eighth of what the program touches, and 64 bytes
# for each live block. Ours is the peak resident size of the recorder's process and of the engine,
# less that of `--tool=none`. The ring between the two counts in both.
# Where there are several threads, each is allowed 6 MB more.
# usage: BUILD_DIR=... memory.sh [array|random|blocks|heap|threads=SIZE...], such as heap=10G or blocks=5M
set -euo pipefail
valgrind=${VALGRIND:-valgrind}
(($#)) || set -- array=1G random=1G blocks=5M
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
gcc -g -O2 "$(dirname "$0")/footprint.c" -o "$scratch/footprint"
gcc -g -O2 -fopenmp "$(dirname "$0")/crowd.c" -o "$scratch/crowd"
tools=$(realpath "${BUILD_DIR:?}/libexec/objgrind")
cd "$scratch"

# The engine is nobody's child, so it is started through a script that measures it.
mkdir lib
ln -s "$tools"/* lib
rm lib/objgrind-engine
cat >lib/objgrind-engine <<END
#!/bin/bash
/usr/bin/time -f %M -o engine.partial "$tools/objgrind-engine" "\$@"
mv engine.partial engine.kib
END
chmod +x lib/objgrind-engine

status=0
printf '%-14s %11s %9s %12s %10s %8s %9s\n' \
    Case "Touched MB" Blocks "Recorder MB" "Engine MB" "Ours MB" "Bound MB"
for case; do
    command=(./footprint "${case%=*}" "$(numfmt --from=auto "${case#*=}")")
    threads=0
    [[ $case != threads=* ]] || threads=${case#*=} command=(./crowd "${case#*=}")
    rm -f ./*.kib profile
    /usr/bin/time -f %M -o none.kib "$valgrind" -q --tool=none "${command[@]}" >expected
    VALGRIND_LIB=$PWD/lib /usr/bin/time -f %M -o recorder.kib \
        "$valgrind" -q --tool=objgrind --objgrind-out-file=profile "${command[@]}" >output
    cmp output expected
    [[ -s profile ]]
    timeout 60 sh -c 'until [ -e engine.kib ]; do sleep 0.05; done'
    read -r touched blocks <output
    recorder=$((($(<recorder.kib) - $(<none.kib)) * 1024)) engine=$(($(<engine.kib) * 1024))
    ours=$((recorder + engine)) bound=$((100000000 + touched / 8 + 64 * blocks + 6000000 * threads)) verdict=""
    ((ours <= bound)) || verdict="  over the bound" status=1
    printf '%-14s %11d %9d %12d %10d %8d %9d%s\n' "$case" $((touched / 1000000)) "$blocks" \
        $((recorder / 1000000)) $((engine / 1000000)) $((ours / 1000000)) $((bound / 1000000)) "$verdict"
done
exit "$status"
