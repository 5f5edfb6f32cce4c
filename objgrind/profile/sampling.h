/*
 * What the samples of a sampled profile stand for.
 *
 * Its costs are Samples and perhaps Latency. Where the hardware tells which level served an access,
 * the `seen` counts of its uses hold the sampled loads, and how many of them missed each level.
 * Its field uses count every sample that has an address.
 */
#pragma once

#include "objgrind/profile/profile.h"

enum sample_source {
    SOURCE_PEBS,
    SOURCE_IBS,
    SOURCE_TIMER,
    SOURCE_PAGE_FAULTS,
    SOURCE_SPE,
    SOURCE_POWER,
    SOURCE_HARDWARE, /* Of a kind that the recording does not name */
    SOURCE_COUNT
};

/* The first level, as on every x86 processor. A larger one has more sets within each of these. */
enum {
    SAMPLED_SETS = 64,
    SAMPLED_LINE_BYTES = 64,
};

/* The object of the samples that gave no address. */
#define NO_ADDRESS_OBJECT "(no address)"

/* As a profile's `source` has them. Ends with NULL. */
extern const char *const sample_source_names[SOURCE_COUNT + 1];

/* A sentence for people. */
const char *sample_meaning(enum sample_source source);
enum sample_source profile_sample_source(const struct profile *profile);

static inline bool source_is_hardware(enum sample_source source)
{
    return source != SOURCE_TIMER && source != SOURCE_PAGE_FAULTS;
}

static inline bool profile_is_sampled(const struct profile *profile)
{
    return event_set_has(profile->events, EVENT_SAMPLES);
}

/* The event that ranks a sampled profile's objects and loops. */
static inline enum event sampled_cost_event(const struct profile *profile)
{
    return event_set_has(profile->events, EVENT_LATENCY) ? EVENT_LATENCY : EVENT_SAMPLES;
}

/* Whether the hardware told which level served its loads. */
bool profile_has_sampled_levels(const struct profile *profile);
/* As profile_store_counts. The profile gains the event Latency when there first is some. */
uint32_t store_samples(struct profile *profile, uint64_t samples, uint64_t latency);

/* What profile_rank_score measures, such as "stall estimate" or "samples". */
const char *profile_score_name(const struct profile *profile);
