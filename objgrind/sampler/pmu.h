/* Chooses and encodes the events to sample, from what sysfs says of the processor. */
#pragma once

#include <linux/perf_event.h>

#include "objgrind/profile/sampling.h"

struct sampling_request {
    unsigned source; /* An enum sample_source up to SOURCE_PAGE_FAULTS, or NO_INDEX for the best */
    uint64_t period; /* 0 for the source's own */
    uint64_t least_latency; /* Of the loads that PEBS samples, in cycles; 0 for the default */
    bool first_touches;     /* Page faults are to be sampled as well */
};

/* What to open on one processor. */
struct planned_event {
    int cpu;
    struct perf_event_attr attributes;
    bool is_first_touch;
    bool has_leader; /* It opens only in a group that this other event leads */
    struct perf_event_attr leader;
};

struct sampling_plan {
    enum sample_source source;
    uint64_t period;
    bool has_first_touches; /* Each processor has a second event, for them */
    VECTOR(struct planned_event) events;
};

/* `sysfs` is "/sys". Fills a zeroed plan, whose events the caller frees. */
MUST_CHECK struct error *sampling_plan_init(struct sampling_plan *plan, const char *sysfs,
                                            const struct sampling_request *request);

/* An event that counts from the program's exec on, in user mode, in all threads and children. */
struct perf_event_attr inherited_event(uint32_t type, uint64_t config);
