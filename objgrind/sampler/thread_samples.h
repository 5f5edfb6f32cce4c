/* What each thread sampled: its counts, its address ranges, and the pages that it touched first. */
#pragma once

#include "objgrind/profile/profile.h"
#include "objgrind/sampler/seen_sample.h"

/* One thread's part of a tally. */
struct thread_tally {
    uint32_t tally, thread;
    uint64_t samples, latency;
    uint64_t addresses, block, low, high;
};

struct sampled_page {
    uint32_t tally, first_thread;
    uint32_t main_thread, votes;
    uint64_t samples;
};

/* A zeroed one is empty. */
struct thread_samples {
    VECTOR(struct thread_tally) tallies;
    VECTOR(struct sampled_page) pages;
    struct index_map tally_by_key, page_by_key, first_thread_by_page;
};

void thread_samples_add(struct thread_samples *threads, const struct seen_sample *sample);
void thread_samples_add_fault(struct thread_samples *threads, uint32_t process, uint32_t thread,
                              uint64_t address);
/* The profile's costs have a row for each of the samples' tallies, and `uses` has each one's use.
 */
void thread_samples_export(const struct thread_samples *threads, struct profile *profile,
                           const uint32_t *uses, uint32_t thread_count);
void thread_samples_deinit(struct thread_samples *threads);
