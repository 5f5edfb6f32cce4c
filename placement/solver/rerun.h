/* Simulates a plan on the trace of its run, since what leaves the caches makes room for the rest.
 */
#pragma once

#include "objgrind/replay/survey.h"
#include "placement/solver/problem.h"

struct rerun {
    uint64_t load_misses, stall_cycles; /* Of all that lies in cached memories */
    uint64_t uncached_loads, uncached_stores, uncached_cycles;
};

/* Whether the plan keeps anything out of the caches. If not, its misses are the profile's. */
bool plan_bypasses_caches(const struct problem *problem, const uint8_t *memory_of);
/* `problem` was read from the survey's profile. No object moves into or out of the caches. */
MUST_CHECK struct error *rerun_plan(struct rerun *rerun, const struct survey *survey,
                                    const struct problem *problem, const uint8_t *memory_of);
