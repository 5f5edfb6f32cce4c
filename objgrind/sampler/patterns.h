/* Fields, strides and re-conflict distances, from the addresses of samples. */
#pragma once

#include "objgrind/engine/detail.h"
#include "objgrind/profile/sampling.h"
#include "objgrind/sampler/seen_sample.h"

/* Each thread has a first level of its own. */
struct miss_history {
    uint64_t misses, last_in_set[SAMPLED_SETS];
};

struct patterns {
    struct detail *detail; /* With a probe for each tally */
    VECTOR(struct miss_history) histories;
    struct index_map history_of_thread;
};

void patterns_init(struct patterns *patterns, struct address_space *space);
void patterns_deinit(struct patterns *patterns);

/* Takes every sample, so that it meets the tallies in their order. */
struct element_place patterns_add(struct patterns *patterns, const struct seen_sample *sample);
/* `rows` comes with each tally's instruction in the profile, and leaves with its use. */
void patterns_export(struct patterns *patterns, struct catalogue *catalogue, uint32_t *rows);
