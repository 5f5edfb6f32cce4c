/* Sweeps 1000 lines of `before`, `inside` and `after`; the argument says how `inside` is marked. */
#include <objgrind.h>
#include <pthread.h>
#include <string.h>
#include <valgrind/callgrind.h>

#include "sweep.h"

static _Alignas(64) char before[64000], inside[64000], in_thread[64000], after[64000];

static void *work(void *unused)
{
    SWEEP(in_thread, sizeof(in_thread), 1);
    return unused;
}

KERNEL void solve(void)
{
    pthread_t thread;
    SWEEP(inside, sizeof(inside), 1);
    pthread_create(&thread, NULL, work, NULL);
    pthread_join(thread, NULL);
}

#define AROUND(name, start, stop)                                                                  \
    if (strcmp(argv[argc - 1], name) == 0) {                                                       \
        start;                                                                                     \
        solve();                                                                                   \
        stop;                                                                                      \
    }

int main(int argc, char **argv)
{
    SWEEP(before, sizeof(before), 1);
    SWEEP(inside, sizeof(inside), 1);
    AROUND("plain", , )
    AROUND("collect", OBJGRIND_START_COLLECT, OBJGRIND_STOP_COLLECT)
    AROUND("toggle", OBJGRIND_TOGGLE_COLLECT, OBJGRIND_TOGGLE_COLLECT)
    AROUND("instrument", OBJGRIND_START_INSTRUMENTATION, OBJGRIND_STOP_INSTRUMENTATION)
    AROUND("zero", OBJGRIND_ZERO_STATS, OBJGRIND_DUMP_STATS)
    AROUND("callgrind-toggle", CALLGRIND_TOGGLE_COLLECT, CALLGRIND_TOGGLE_COLLECT)
    AROUND("callgrind-instrument", CALLGRIND_START_INSTRUMENTATION, CALLGRIND_STOP_INSTRUMENTATION)
    AROUND("callgrind-zero", CALLGRIND_ZERO_STATS, CALLGRIND_DUMP_STATS)
    SWEEP(after, sizeof(after), 1);
    return 0;
}
