/* The kernel's side of a live run: a sampled event and its ring on each processor, and counters. */
#pragma once

#include <poll.h>
#include <sys/types.h>

#include "objgrind/sampler/incident.h"
#include "objgrind/sampler/pmu.h"

struct perf_ring {
    const struct planned_event *event;
    struct perf_event_mmap_page *page;
    uint64_t tail;
    uint8_t *record; /* The last one read, in one piece */
};

enum {
    COUNTERS = 3
};

/* A zeroed one is closed. */
struct perf_rings {
    VECTOR(struct perf_ring) all;
    VECTOR(struct pollfd) wakers;
    VECTOR(int) descriptors;
    int counters[COUNTERS]; /* 0 or less where there is none */
};

/* Sampling begins when `pid` calls exec. The plan must outlast the rings. */
MUST_CHECK struct error *perf_rings_open(struct perf_rings *rings, struct sampling_plan *plan,
                                         pid_t pid);
void perf_rings_close(struct perf_rings *rings);

/* False if the ring is empty for now. */
bool perf_ring_next(struct perf_ring *ring, struct incident *incident);
/* Returns early if a ring is filling, or the program has ended. */
void perf_rings_wait(struct perf_rings *rings, int milliseconds);
struct counted_events perf_rings_counts(const struct perf_rings *rings);

/* Says which setting to change, for an errno of perf_event_open. */
MUST_CHECK struct error *explain_refusal(int number, enum sample_source source,
                                         const struct perf_event_attr *attributes);
