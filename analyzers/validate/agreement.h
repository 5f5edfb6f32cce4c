/* Holds a simulation's shares against those of a sampled run. */
#pragma once

#include "analyzers/validate/statistics.h"
#include "objgrind/profile/sampling.h"
#include "objgrind/profile/uses.h"

/* What in a simulation is most like the samples. */
enum yardstick {
    BY_L1_LOAD_MISSES, /* Against the sampled loads that missed L1 */
    BY_MISS_COST,      /* Against time, or accesses whose level is not told */
    BY_FIRST_TOUCHES,  /* Against page faults */
};

/* An object, or all the copies of one loop of the source. */
struct subject {
    const char *name;              /* A loop's is its site */
    const char *function;          /* NULL for an object */
    bool is_simulated, is_sampled; /* Whether each profile has it at all */
    bool is_unnamed_heap;
    struct costs costs; /* Simulated, as are the next two */
    uint64_t simulated;
    uint64_t streamed; /* The part of `simulated` in steps that a prefetcher follows */
    uint64_t samples;

    double simulated_share, sampled_share;
    struct interval interval;
    const char *cause; /* Of a disagreement; NULL if there is none */
};

struct agreement {
    VECTOR(struct subject) subjects; /* By the larger of their shares */
    uint64_t simulated, samples;
    size_t disagreements;
    size_t ranked;           /* Those with a share of 1% on either side */
    double rank_correlation; /* Among them; NaN for fewer than three */
    double overlap;          /* The sum of the smaller share of each */
};

struct validation {
    const struct profile *simulated, *sampled;
    enum yardstick yardstick;
    uint64_t without_address; /* Samples, which count for loops but not for objects */
    struct agreement objects, loops;
    struct string_table names;
};

MUST_CHECK struct error *validation_init(struct validation *validation,
                                         const struct profile *simulated,
                                         const struct profile *sampled);
void validation_deinit(struct validation *validation);
