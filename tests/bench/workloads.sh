# shellcheck shell=bash
# The programs of the speed benchmark. prepare_workloads builds them in the current folder;
# `workload NAME LAUNCHER...` runs one.

BENCH_DIR=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
KERNELS=(dense stencil sparse chase calls)
# shellcheck disable=SC2034 # for the scripts that source this
WORKLOADS=(sqlite3 bzip2 python3 blas "${KERNELS[@]}")
# Nothing may be tuned to these, so that they show what a user's own program will get.
# shellcheck disable=SC2034
UNTUNED_WORKLOADS=(xz jq cc1 graph)
# shellcheck disable=SC2034 # likewise
THREADED=(xz-4 zstd sort omp-stencil omp-sweep omp-64 counters mutex)

prepare_workloads() {
    local kernel reference=/usr/lib/x86_64-linux-gnu/blas
    for kernel in "${KERNELS[@]}"; do
        gcc -g -O2 "$BENCH_DIR/$kernel.c" -o "$kernel"
    done
    gcc -g -O2 "$BENCH_DIR/blas.c" -o blas "$reference/libblas.so.3" -Wl,-rpath,"$reference"
    gcc -g -O2 -pthread "$BENCH_DIR/../programs/threads/sharing.c" -o sharing
    gcc -g -O2 -fopenmp "$BENCH_DIR/../programs/threads/parallel.c" -o parallel
    g++ -g -O2 "$BENCH_DIR/graph.cc" -o graph
    gcc -E "$BENCH_DIR/calls.c" -o calls.i
    awk 'BEGIN {
        for (i = 0; i < 500000; i++) {
            x = (x * 1103 + 12345) % 1000003
            printf "w%d%s", x % (1 + x % 3000), i % 12 ? " " : "\n"
        }
    }' >text
}

enter_scratch_folder() {
    scratch=$(mktemp -d)
    trap 'rm -rf "$scratch"' EXIT
    cd "$scratch" || exit
}

# The engine is nobody's child, so under VALGRIND_LIB=$PWD/lib it starts through a script that
# writes its wall, user and system seconds and its peak KiB to engine.usage.
wrap_engine() {
    mkdir lib
    ln -s "$BUILD_DIR"/libexec/objgrind/* lib
    rm lib/objgrind-engine
    cat >lib/objgrind-engine <<END
#!/bin/bash
/usr/bin/time -f '%e %U %S %M' -o engine.partial "$BUILD_DIR/libexec/objgrind/objgrind-engine" "\$@"
mv engine.partial engine.usage
END
    chmod +x lib/objgrind-engine
}

wait_for_engine() {
    timeout 60 sh -c 'until [ -e engine.usage ]; do sleep 0.05; done'
}

# Builds them in a scratch folder, and sets `caches` to the host's as Valgrind's tools take them.
enter_bench_folder() {
    enter_scratch_folder
    prepare_workloads

    objgrind run -q --objgrind-out-file=probe -- true
    # shellcheck disable=SC2034 # for the scripts that source this
    mapfile -t caches < <(objgrind report --format=json probe |
        jq -r '.caches[] | select(.name != "L2") | "--\(.name)=\(.bytes),\(.ways),\(.line)"')
}

workload() {
    local name=$1
    shift
    case $name in
    sqlite3) "$@" /usr/bin/sqlite3 -batch :memory: <"$BENCH_DIR/orders.sql" ;;
    bzip2) "$@" /usr/bin/bzip2 -c text ;;
    python3) PYTHONHASHSEED=0 "$@" /usr/bin/python3 "$BENCH_DIR/words.py" ;;
    xz-4) "$@" /usr/bin/xz -2 -T4 --block-size=256K -c text ;;
    zstd) "$@" /usr/bin/zstd -q -6 -T4 -B512K -c text ;;
    sort) tr ' ' '\n' <text | LC_ALL=C "$@" /usr/bin/sort -S200M --parallel=4 ;;
    omp-stencil) OMP_NUM_THREADS=4 OMP_SCHEDULE=static "$@" ./parallel stencil 40000 ;;
    omp-sweep) OMP_NUM_THREADS=4 "$@" ./parallel parallel-touch 8388608 ;;
    omp-64) OMP_NUM_THREADS=64 OMP_SCHEDULE=static "$@" ./parallel stencil 40000 ;;
    counters) "$@" ./sharing sums 4 20000000 ;;
    mutex) "$@" ./sharing mutex 4 1000000 ;;
    xz) "$@" /usr/bin/xz -T1 -2 -c text ;;
    jq) "$@" /usr/bin/jq -n '[range(40000) | {key: (. * 7919 % 1009 | tostring), value: .}] |
        group_by(.key) | map(map(.value) | add) | max' ;;
    cc1) "$@" "$(gcc -print-prog-name=cc1)" -quiet -O3 calls.i -o - ;;
    true) "$@" /bin/true ;;
    *) "$@" "./$name" ;;
    esac
}
