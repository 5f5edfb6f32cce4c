/* Charges samples to objects and instructions, and makes a profile of them. */
#pragma once

#include "objgrind/binary/accesses.h"
#include "objgrind/sampler/patterns.h"
#include "objgrind/sampler/processes.h"
#include "objgrind/sampler/sharing.h"
#include "objgrind/sampler/thread_samples.h"

/* The samples of one instruction on one object. */
struct sample_tally {
    struct code_place place;
    uint32_t function, object;
    unsigned bytes; /* Of its access; 0 if the code is not at hand */
    bool writes;
    uint64_t samples, latency;
    struct seen_counts loads; /* Those whose level is known */
};

/* It must not move once it is initialised. */
struct attribution {
    enum sample_source source;
    struct processes processes;
    VECTOR(struct address_recipes) recipes; /* By module */
    VECTOR(struct sample_tally) tallies;
    struct index_map tally_by_key;
    size_t prepared_tallies;
    struct patterns patterns;
    struct sharing sharing;
    struct thread_samples threads;
    uint64_t start_time, lost;
};

void attribution_init(struct attribution *attribution, enum sample_source source,
                      const pattern_list *wrapper_functions);
void attribution_deinit(struct attribution *attribution);

/* Takes incidents in order of time. Gives what processes_apply does. */
uint32_t attribution_add(struct attribution *attribution, const struct incident *incident);
/* Reads the lines and loops that the export will need. For when there is nothing else to do. */
void attribution_prepare(struct attribution *attribution);
/* Fills a zeroed profile, but for what describes the run and the machine. */
void attribution_export(struct attribution *attribution, struct profile *profile);
