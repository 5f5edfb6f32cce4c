/* The tables that say when, and where in each object, the traffic to memory fell. */
#pragma once

#include <stdint.h>

/* The first row is the run until its first mark. Times are in instructions since the start. */
struct profile_phase {
    const char *name;     /* NULL in the first row */
    uint64_t first, last; /* When it first began, and when it last ended */
};

struct profile_transition {
    uint32_t from, to; /* Phases */
    uint64_t count;
};

/* Without full detail, the misses are estimates and the write-backs are unknown. */
struct profile_traffic {
    uint32_t object, phase;
    /* A range of the object's one block. All are 0 for a small object, or one of many blocks. */
    uint64_t block_bytes, offset, bytes;
    uint64_t load_misses, store_misses; /* In the last level */
    uint64_t write_backs;
};
