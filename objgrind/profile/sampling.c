#include "objgrind/profile/sampling.h"

const char *const sample_source_names[SOURCE_COUNT + 1] = {
    [SOURCE_PEBS] = "pebs",         [SOURCE_IBS] = "ibs",
    [SOURCE_TIMER] = "timer",       [SOURCE_PAGE_FAULTS] = "page-faults",
    [SOURCE_SPE] = "spe",           [SOURCE_POWER] = "power",
    [SOURCE_HARDWARE] = "hardware",
};

const char *sample_meaning(enum sample_source source)
{
    static const char *const meanings[SOURCE_COUNT] = {
        [SOURCE_PEBS] = "These are memory accesses that Intel PEBS sampled.",
        [SOURCE_IBS] = "These are memory accesses that AMD IBS sampled.",
        [SOURCE_TIMER] = "These are samples of time, not of cache misses.",
        [SOURCE_PAGE_FAULTS] = "These are page faults, not cache misses.",
        [SOURCE_SPE] = "These are memory accesses that Arm SPE sampled.",
        [SOURCE_POWER] = "These are memory accesses that a POWER processor sampled.",
        [SOURCE_HARDWARE] = "These are memory accesses that the processor sampled.",
    };
    return meanings[source];
}

enum sample_source profile_sample_source(const struct profile *profile)
{
    enum sample_source source = 0;
    while (source < SOURCE_HARDWARE &&
           strcmp(profile->source ?: "", sample_source_names[source]) != 0)
        source++;
    return source;
}

bool profile_has_sampled_levels(const struct profile *profile)
{
    vector_for_each (use, &profile->uses) {
        if (use->seen.accesses)
            return profile_is_sampled(profile);
    }
    return false;
}

uint32_t store_samples(struct profile *profile, uint64_t samples, uint64_t latency)
{
    struct costs costs = {.of = {[EVENT_SAMPLES] = samples, [EVENT_LATENCY] = latency}};
    profile->events |= costs_nonzero(&costs);
    return profile_store_counts(profile, &costs);
}

const char *profile_score_name(const struct profile *profile)
{
    if (!profile_is_sampled(profile))
        return event_set_has(profile->events, EVENT_STALL) ? "stall estimate" : "miss cost";
    return sampled_cost_event(profile) == EVENT_LATENCY ? "sampled latency" : "samples";
}
