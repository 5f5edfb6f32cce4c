/*
 * A whole run's stalls, from windows of it. The TLBs and the prefetcher would otherwise cost as
 * much as the caches. A survey and its trials all count with this, so that their errors largely
 * cancel.
 */
#pragma once

#include "objgrind/engine/stalls.h"

struct stall_sample {
    uint64_t words;          /* That have been passed */
    struct seen_delays seen; /* Each weighed by the windows that its own stands for */
    struct delay_finder finder;
};

/* On zeroed memory. */
void stall_sample_init(struct stall_sample *sample, const struct machine *machine,
                       const struct segment_store *segments);
void stall_sample_deinit(struct stall_sample *sample);

/* The words need not form runs. */
void stall_sample_take(struct stall_sample *sample, const struct observed_runs *runs);
void stall_sample_zero(struct stall_sample *sample);
/* Replaces the stall_events() of a run's totals, whose misses are exact. */
void stall_sample_apply(const struct stall_sample *sample, struct costs *totals);
