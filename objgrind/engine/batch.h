/* A stretch of one thread's work, decoded and simulated, on its way to the ledger. */
#pragma once

#include "objgrind/sim/hierarchy.h"
#include "objgrind/stream/records.h"

enum {
    BATCH_RUNS = 2048,
    BATCH_ACCESSES = 4096,
    /* A segment covers three of the shortest lines at most. */
    BATCH_FETCHES = 3 * BATCH_RUNS,
    BATCH_NOTE_WORDS = 4096,
};

/* A site is one access of one segment. A tag is a site and, above it, an outcome. */
enum {
    SITE_BITS = 29,
    TAG_BITS = 40
};

static inline uint32_t site_of(uint32_t segment, unsigned access)
{
    return segment * SEGMENT_MAX_ACCESSES + access;
}

struct run {
    uint32_t segment;
    uint16_t first_access, first_fetch;
};

struct fetch_origin {
    uint16_t run;
    uint8_t instruction;
};

struct batch {
    uint32_t run_count, access_count;
    uint32_t segment_count; /* Described by its end */
    bool simulated;

    struct run runs[BATCH_RUNS + 1]; /* One more marks the end */
    uint64_t addresses[BATCH_ACCESSES + SEGMENT_MAX_ACCESSES];
    uint64_t tags[BATCH_ACCESSES + SEGMENT_MAX_ACCESSES];
    uint8_t last_bytes[BATCH_ACCESSES + SEGMENT_MAX_ACCESSES];

    uint32_t miss_count, fetch_miss_count;
    struct miss misses[BATCH_ACCESSES + 1];
    struct fetch_miss fetch_misses[BATCH_FETCHES];
    struct fetch_origin fetch_origins[BATCH_FETCHES];

    /*
     * The other records: for each, the index of the run that follows it, then its header and
     * payload. Only those about blocks of memory stand anywhere but before the first run.
     */
    uint32_t note_words;
    uint64_t notes[BATCH_NOTE_WORDS];
};
