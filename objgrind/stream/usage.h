/* The options of a recording, as both `valgrind --help` and `objgrind run --help` list them. */
#pragma once

/* clang-format off */
#define CACHE_USAGE \
"    --I1=BYTES,WAYS,LINE        the L1 instruction cache, such as 32K,8,64 [this host's]\n" \
"    --D1=BYTES,WAYS,LINE        the L1 data cache [this host's]\n" \
"    --L2=BYTES,WAYS,LINE|none   the second level [this host's]\n" \
"    --LL=BYTES,WAYS,LINE        the last level [this host's]\n" \
"                                A cache may add, or be given only, a policy (lru, plru,\n" \
"                                rrip, buffered) and virtual or physical: --D1=lru\n" \
"    --TLB1=ENTRIES,WAYS         the first data TLB [this host's]\n" \
"    --TLB2=ENTRIES,WAYS         the second [this host's]\n" \
"    --page-size=BYTES           2M or 1G puts all data on huge pages [4K]\n" \
"    --L2-cycles=P,I,D           what a miss that L2 serves costs if prefetched,\n" \
"                                independent and dependent [from objgrind calibrate]\n" \
"    --LL-cycles=P,I,D           likewise for the last level\n" \
"    --memory-cycles=P,I,D       and for memory\n" \
"    --TLB-cycles=SECOND,WALK    what a hit in the second TLB costs, and a page walk\n" \
"    --machine=FILE              take the caches from hwloc XML (lstopo FILE.xml)\n" \
"    --topology=LLS,L2S,CORES    last levels, L2s under each, cores under each L2 [this host's]\n" \
"    --smt=N                     threads that share each core's caches [1]\n" \
"    --model=host|cachegrind     cachegrind: no L2, and one set of caches [host]\n"

#define RECORDING_USAGE CACHE_USAGE \
"    --objgrind-out-file=FILE    the profile; %p is the pid, %q{VAR} a variable\n" \
"                                [objgrind.out.%p]\n" \
"    --trace=yes|no              also write objgrind.trace.PID, to replay [no]\n" \
"    --separate-threads=yes|no   also write callgrind files for each thread; slower [no]\n" \
"    --collect-atstart=yes|no    count events from the start [yes]\n" \
"    --toggle-collect=FUNCTION   switch counting while FUNCTION runs; * and ? match.\n" \
"                                Implies --collect-atstart=no\n" \
"    --instr-atstart=yes|no      simulate the caches from the start [yes]\n" \
"    --detail=yes|no             measure evictors, fields and line use on every access,\n" \
"                                and not in bursts; slower [no]\n" \
"    --branch-sim=yes|no         count mispredicted branches, Bcm and Bim [no]\n" \
"    --collect-jumps=yes|no      count jumps and basic blocks, and coverage [no]\n" \
"    --values=yes|no             profile values and wasted accesses; slower [no]\n" \
"    --fast-code=yes|no          no: let Valgrind generate all the code; slower [yes]\n" \
"    --alloc-fn=FUNCTION         FUNCTION only wraps an allocator; * and ? match\n"
/* clang-format on */
