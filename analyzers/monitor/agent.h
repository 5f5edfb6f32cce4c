/* The CPU's agent: it reads one process's rings in order of time, until that process ends. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "objgrind/base/error.h"

/* One moment on both clocks. */
struct clock_pair {
    uint64_t ticks;
    int64_t nanoseconds;
};

struct clock_pair read_both_clocks(bool uses_tsc);

/*
 * Takes the rings that come over `from_program`, and reports over `to_monitor`. `origin` is a
 * moment before the process began, from which the rate of the ticks is found.
 */
MUST_CHECK struct error *agent_run(int from_program, int to_monitor, struct clock_pair origin);
