/*
 * A first replay, which learns what a change of layout needs to know: where each object's blocks
 * lie, and how each instruction walks them. Objects and instructions are the profile's.
 */
#pragma once

#include "objgrind/profile/rollup.h"
#include "objgrind/replay/replay.h"

enum {
    SURVEY_SMALLEST_BLOCK = 256,
    SURVEY_MOST_BLOCKS = 1024, /* Of one object */
    SAMPLE_ONE_IN = 10,
};

/* A place that an object has had. Heap blocks of different times may overlap. */
struct survey_block {
    uint64_t address, bytes;
    uint32_t object;
};

struct survey_object {
    bool is_allocated;    /* Its blocks come and go with RECORD_ALLOCATE; others always stand */
    bool has_more_blocks; /* Than are listed */
    uint32_t block_count;
    uint64_t step; /* The usual distance between its accesses that are far apart, or 0 */

    /* From debug information; 0 if unknown. A row is a run of the contiguous dimension. */
    uint64_t element_bytes, row_bytes;
    bool is_column_major;
};

/* How one instruction goes through one object, in a sample of the run. */
struct survey_walk {
    uint32_t instruction, object;
    int64_t stride; /* 0 unless most of its accesses keep to one */
    uint32_t access_bytes;
    uint64_t misses;
};

struct allocation_run {
    uint32_t object, count;
};

/* A large block's allocation. calloc and realloc write to it before its record comes. */
struct survey_arrival {
    uint64_t heap_records; /* RECORD_ALLOCATEs and RECORD_FREEs before its own */
    uint64_t address, bytes;
};

struct survey {
    const struct replay *replay;
    struct profile profile;
    struct costs totals; /* Its stalls are estimated as a trial's are, and not as the profile's */
    struct costs *object_costs;
    struct survey_object *objects;
    VECTOR(struct survey_block) blocks; /* By address */
    VECTOR(struct survey_walk) walks;

    /* The objects of the RECORD_ALLOCATEs, in order. */
    VECTOR(struct allocation_run) allocations;
    VECTOR(struct survey_arrival) arrivals;
    /* A segment's instructions begin at its item of `segment_starts`. NO_INDEX if never counted. */
    VECTOR(uint32_t) segment_starts, segment_instructions;
    /* After how many simulated words counting went off, on again, off again and so on. */
    VECTOR(uint64_t) switches;
    uint64_t words; /* That were simulated */
    bool has_threads;

    bool is_sample; /* Set in a copy, whose trials see windows of the run, spread over all of it */
};

/* Fills a zeroed survey. */
MUST_CHECK struct error *survey_take(struct survey *survey, const struct replay *replay);
void survey_deinit(struct survey *survey);

static inline bool survey_has_stalls(const struct survey *survey)
{
    return event_set_has(survey->profile.events, EVENT_STALL);
}

/* For a stage that follows the RECORD_ALLOCATEs. A zeroed one is at the first. */
struct allocation_cursor {
    size_t run, taken;
};

/* The object of the allocation that comes next. */
static inline uint32_t survey_allocated_object(const struct survey *survey,
                                               const struct allocation_cursor *cursor)
{
    return survey->allocations.items[cursor->run].object;
}

/* The same, and steps past it. */
static inline uint32_t survey_take_allocation(const struct survey *survey,
                                              struct allocation_cursor *cursor)
{
    uint32_t object = survey_allocated_object(survey, cursor);
    if (++cursor->taken == survey->allocations.items[cursor->run].count)
        *cursor = (struct allocation_cursor){cursor->run + 1, 0};
    return object;
}
