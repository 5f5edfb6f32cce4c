#!/bin/bash
# Times each command in each format, on inputs of several sizes.
#   BUILD_DIR=$PWD/build tests/bench/commands.sh [KIND=N]...
# rows: a profile with N cost rows, each of a different loop and object, and N/10 objects.
# sites: a program with N allocation sites, and 5 KB of debug information for each.
# threads: a stencil on N threads.
# events: N samples in perf's text, and N events of taps in CSV.
# lines: a C file with N lines of xfor nests.
# host: N is ignored; calibrate has no input.
# accesses: a program that reads one array N times in all; its counts are checked.
# ONLY is a pattern for the lines to measure, and FORMATS narrows the formats.
set -euo pipefail
BUILD_DIR=$(realpath "${BUILD_DIR:?set BUILD_DIR to the build folder}")
PATH=$BUILD_DIR/bin:$PATH
export LC_ALL=C
# shellcheck source=tests/bench/workloads.sh
. "$(dirname "$0")/workloads.sh"
read -ra formats <<<"${FORMATS:-text json csv xml html markdown}"
(($#)) || set -- rows={10K,1M} sites={10K,100K} threads={32,320} events={100K,1M} \
    lines={1K,10K} host=1 accesses={100M,10G}
enter_scratch_folder
wrap_engine
cat >memories.xml <<END
<memories>
  <memory name="fast" size="$((16 << 20))" load-latency="100"/>
  <memory name="slow" size="$((1 << 40))" load-latency="300"/>
</memories>
END

print_line() {
    printf '%-14s %-44s %8s %8s %8s\n' "$@"
}

timed() {
    command time -qf '%e %U %S %M' -o usage "$@" >/dev/null
}

# The processes that `usage` lists ran side by side, and the first was waited for.
print_usage() {
    local wall cpu mib
    read -r wall cpu mib < <(awk 'NR == 1 { wall = $1 } { cpu += $2 + $3; kib += $4 }
        END { printf "%.2f %.2f %.0f\n", wall, cpu, kib / 1024 }' usage)
    print_line "$input" "$1" "$wall" "$cpu" "$mib"
}

is_wanted() {
    [[ $1 =~ ${ONLY:-.} ]]
}

# measure LABEL ARGUMENTS...: the label is the command line's start.
measure() {
    local words
    is_wanted "$1" || return 0
    read -ra words <<<"$1"
    timed objgrind "${words[@]}" "${@:2}"
    print_usage "$1"
}

measure_formats() {
    local format
    for format in "${formats[@]}"; do
        measure "$1 --format=$format" "${@:2}"
    done
}

measure_plots() {
    local format
    for format in svg png pdf text; do
        measure "plot $1 --format=$format" -o picture "${@:2}"
    done
}

# measure_run PROFILE OPTIONS PROGRAM...
measure_run() {
    local options
    read -ra options <<<"$2"
    VALGRIND_LIB=$PWD/lib timed "${VALGRIND:-valgrind}" -q --tool=objgrind \
        --objgrind-out-file="$1" "${options[@]}" "${@:3}"
    wait_for_engine
    cat engine.usage >>usage
    rm engine.usage
    print_usage "run ${options[0]:-}${options[1]:+ and others}"
}

measure_profile() {
    local format
    measure_formats report "$1"
    measure "report --format=csv --table=loops.objects" "$1"
    measure "report --object=*7" "$1"
    measure_formats diff "$1" "$2"
    measure_formats place --memories=memories.xml "$1"
    measure_formats annotate "$1"
    for format in cachegrind dhat xml; do
        measure "export --format=$format" "$1"
    done
    measure merge "$1" "$1" -o merged
    measure_plots objects "$1"
    measure_plots heatmap "$1"
    measure_plots placement --memories=memories.xml "$1"
    measure_plots sweep --memories=memories.xml --sweep=fast "$1"
}

measure_rows() {
    awk -v rows="$1" -f "$BENCH_DIR/large_profile.awk" >old
    awk -v rows=$(($1 + $1 / 50)) -f "$BENCH_DIR/large_profile.awk" >new
    measure_profile old new
}

build_sites() {
    local unit name
    awk -f "$BENCH_DIR/large_unit.awk" >unit0000.c
    gcc -g -O1 -c unit0000.c -o template.o
    for ((unit = 0; unit < $1 / 100; unit++)); do
        printf -v name unit%04d "$unit"
        sed "s/unit0000/$name/g" template.o >"$name.o"
    done
    gcc -g -x c - -x none unit????.o -o sites <<<'int count = 4; int main(void) { return 0; }'
    rm unit????.o
}

measure_sites() {
    local command kind
    build_sites "$1"
    measure_run plain "" ./sites
    measure_profile plain plain
    measure_run full "--detail=yes --branch-sim=yes --collect-jumps=yes --values=yes" ./sites
    for command in conflicts split branches values threads; do
        measure_formats "$command" full
    done
    for kind in sets distances fields; do
        measure_plots "$kind" --top=3 full
    done
    measure_run traced --trace=yes ./sites
    measure_formats replay objgrind.trace.traced --objgrind-out-file=replayed
    for command in advise curve order; do
        measure_formats "$command" objgrind.trace.traced
    done
    measure_plots curves objgrind.trace.traced
    measure_plots time -- ./sites
    measure "place --plan=plan" --memories=memories.xml plain
    [[ ! -e plan ]] || measure_formats apply plan -o applied -- ./sites
    measure_formats sample --source=page-faults --objgrind-out-file=sampled -o report -- ./sites
    [[ ! -e sampled ]] || measure_formats validate plain sampled
    [[ ! -e sampled ]] || measure_plots validation plain sampled
}

measure_threads() {
    gcc -g -O2 -fopenmp "$BENCH_DIR/../programs/threads/parallel.c" -o parallel
    OMP_NUM_THREADS=$1 OMP_SCHEDULE=static measure_run shared --trace=yes ./parallel stencil $((50 * $1))
    measure_formats threads shared
    measure_plots ranges shared
    measure "threads --smt=2" objgrind.trace.shared
}

# A thousand places in the code read a thousand mapped files.
write_samples() {
    awk -v samples="$1" 'BEGIN {
        for (i = 1; i <= 1000; i++)
            printf "41/41 1.000000: PERF_RECORD_MMAP2 41/41: [0x%x00000(0x100000) @ 0 fd:01 %d 0]:" \
                " rw-s /data/file%d\n", i, i, i
        for (i = 1; i <= samples; i++)
            printf "41/41 %.6f: %x%05x 10468100442 |OP LOAD| 100 %x\n", 1 + i / 1e6,
                1 + i % 1000, i * 64 % 1048576, 4096 + i % 997
    }'
}

measure_events() {
    write_samples "$1" >samples.txt
    measure_formats import samples.txt --objgrind-out-file=imported
    awk -v pairs=$(($1 / 2)) 'BEGIN {
        print "tap,time"
        for (i = 0; i < pairs; i++) printf "In,%d\nOut,%d\n", 100 * i, 100 * i + 10 + i % 50
    }' >events.csv
    measure_formats monitor --events=events.csv --assert='t(Out[i]) - t(In[i]) <= 1000s'
    measure_plots frames --events=events.csv --assert='t(Out[i]) - t(In[i]) <= 1000s'
}

measure_lines() {
    awk -v nests=$(($1 / 5)) 'BEGIN {
        for (i = 0; i < nests; i++)
            printf "void f%d(int *a, int *b) {\n" \
                "xfor (int i = 0, j = 1; i < 9, j < 9; i++, j++; 1, 1; 0, 1) {\n" \
                "0: a[i] = %d;\n1: b[j] = a[j] - a[j - 1];\n} }\n", i, i
    }' >nests.c
    measure xfor nests.c
    measure_formats "xfor --order" nests.c
}

measure_host() {
    measure_formats calibrate --save=no
}

# The array is larger than L1 and each pass is in order, so every line of every pass misses.
measure_accesses() {
    local longs=131072 passes
    passes=$((($1 + longs - 1) / longs))
    gcc -g -O2 -x c - -o passes <<END
_Alignas(64) volatile long array[$longs];
int main(void)
{
    for (long pass = 0; pass < $passes; pass++)
        for (long i = 0; i < $longs; i++)
            array[i];
}
END
    measure_run counted --D1=32K,8,64 ./passes
    objgrind report --format=json counted | jq -e --argjson reads $((passes * longs)) \
        '.objects[] | select(.name == "array").events | .Dr == $reads and .D1mr == $reads / 8' \
        >/dev/null || { echo "the counts are wrong" && exit 1; }
}

print_line Input Command Seconds CPU MiB
for input; do
    "measure_${input%=*}" "$(numfmt --from=si "${input#*=}")"
done
