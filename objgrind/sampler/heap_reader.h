/* The sampler's side of the heap log. */
#pragma once

#include "objgrind/base/error.h"
#include "objgrind/sampler/heap_log.h"

/* One moment, by the time-stamp counter and by the clock of the samples. */
struct clock_reading {
    uint64_t ticks, nanoseconds;
};

/* A zeroed one is closed. */
struct heap_reader {
    struct heap_log *log;
    int descriptor;
    struct clock_reading first, latest;
    double tick_nanoseconds;
    struct ring_position {
        uint64_t read, written; /* Kept here, to spare the writer's cache lines */
        uint64_t owner;
    } * positions;
};

MUST_CHECK struct error *heap_reader_open(struct heap_reader *reader);
void heap_reader_close(struct heap_reader *reader);
/* The value of HEAP_LOG_VARIABLE for the program. Free it. */
char *heap_reader_path(const struct heap_reader *reader);

/* Call before each round of reading. Gives the time. */
uint64_t heap_reader_tick(struct heap_reader *reader);
uint32_t heap_reader_rings(const struct heap_reader *reader);
/* False if the ring is empty for now. */
bool heap_reader_next(struct heap_reader *reader, uint32_t ring, struct incident *incident);
enum {
    LONGEST_HEAP_RUN = 64
};

/* The next plain allocations, and frees (of depth 0), up to a time. Their owner is the last
 * entry's. */
size_t heap_reader_take_run(struct heap_reader *reader, uint32_t ring, uint64_t limit,
                            struct heap_change changes[LONGEST_HEAP_RUN]);
/* Tells the program that `depth` of this allocation's return addresses are enough. */
void heap_reader_limit_depth(struct heap_reader *reader, enum incident_kind kind,
                             const struct heap_change *change, uint32_t depth);
/* Frees the ring, if this is the exit of its thread and all that it wrote has been read. */
void heap_reader_release(struct heap_reader *reader, uint32_t ring, const struct incident *ending);
