/* Runs a program natively, and samples it. */
#pragma once

#include "objgrind/engine/options.h"
#include "objgrind/sampler/pmu.h"

struct live_run {
    char *const *command;
    struct sampling_request request;
    const char *preload; /* The library that logs allocations, or NULL to do without */
    pattern_list wrapper_functions;

    /* Results. */
    int exit_status;
    bool saw_allocations; /* Not in a static program, for one */
    uint32_t unlogged_threads;
};

/* Returns when the program has ended. Fills a zeroed profile, but for its command and host. */
MUST_CHECK struct error *live_sample(struct live_run *run, struct profile *profile);
