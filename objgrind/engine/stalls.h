/* Adds the events of stall_events() to each row of costs. */
#pragma once

#include "objgrind/engine/collector.h"
#include "objgrind/engine/delays.h"

extern const struct collector stall_collector;

/* The weights of the delays that were counted. */
struct seen_delays {
    uint64_t of[DELAY_KINDS];
};

/*
 * Shares the exact misses of `costs` out among the zeroed `counts`, as `own` has them. What it has
 * not seen is taken to be like the rest of it, or else like `all`.
 */
void estimate_miss_delays(const struct machine *machine, const struct costs *costs,
                          const struct seen_delays *own, const struct seen_delays *all,
                          uint64_t *counts);
