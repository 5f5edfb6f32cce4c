/*
 * Linked into the engine with --wrap=collectors_start, it times every call to the collector of
 * bursts. Each export appends to $BURST_TIMES their milliseconds and those of the whole process.
 */
#include <time.h>
#include <x86intrin.h>

#include "objgrind/engine/detail.h"

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
__typeof__(collectors_start) __real_collectors_start, __wrap_collectors_start;
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static struct collector timed;
static uint64_t ticks, idle_ticks, first_tick;
static double first_moment;

static double milliseconds(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

/* The third reading gives the cost of a reading, which is no part of the collector's. */
static void observe(void *state, const struct observed_runs *runs)
{
    uint64_t start = __rdtsc();
    burst_collector.observe(state, runs);
    uint64_t end = __rdtsc();
    idle_ticks += __rdtsc() - end;
    ticks += end - start;
}

static void export(void *state, struct catalogue *catalogue)
{
    uint64_t start = __rdtsc();
    burst_collector.export(state, catalogue);
    ticks += __rdtsc() - start;
    double tick = (milliseconds(CLOCK_MONOTONIC) - first_moment) / (double)(__rdtsc() - first_tick);
    FILE *times = fopen(getenv("BURST_TIMES"), "a");
    fprintf(times, "%f %f\n", ((double)ticks - (double)idle_ticks) * tick,
            milliseconds(CLOCK_PROCESS_CPUTIME_ID));
    fclose(times);
}

collector_list __wrap_collectors_start(struct ledger *ledger, const struct engine_options *options)
{
    first_moment = milliseconds(CLOCK_MONOTONIC);
    first_tick = __rdtsc();
    collector_list list = __real_collectors_start(ledger, options);
    ticks = __rdtsc() - first_tick;
    timed = burst_collector;
    timed.observe = observe;
    timed.export = export;
    vector_for_each (started, &list) {
        if (started->collector == &burst_collector)
            started->collector = &timed;
    }
    return list;
}
