/*
 * A stage that gives each field of some objects a new place. An access across fields that have
 * parted becomes several, and one to a part behind a pointer first loads that pointer.
 */
#pragma once

#include "objgrind/replay/survey.h"

enum placement {
    IN_NEW_ARRAYS, /* Each block takes a run of indices in arrays that all share */
    AT_SAME_INDEX, /* Each block begins at index 0: the sources are columns of one table */
    IN_OWN_BLOCK,
};

/* Bytes of an old element that stay together. */
struct relayout_piece {
    uint64_t start, end;
    uint32_t part;
    uint64_t offset;
};

struct relayout_source {
    uint32_t object;
    uint64_t element_bytes, alignment;
    const struct relayout_piece *pieces; /* By `start` */
    size_t piece_count;
};

struct relayout_part {
    uint64_t base; /* Of the new array, or within the block */
    uint64_t stride;
};

struct relayout {
    enum placement placement;
    struct relayout_source *sources;
    size_t source_count;
    struct relayout_part *parts;
    bool has_cold_pointer; /* Part 0 begins with a pointer to part 1 */
    uint64_t capacity;     /* Of each new array, in elements */

    /* For nodes that are allocated singly: what each takes of malloc's heap, before and after. */
    uint64_t old_chunk, new_chunk;
    uint64_t heap_base; /* Where the heap around them goes if those differ */
};

enum {
    RELAYOUT_HEAP_SHIFT = 31 /* It may take so many bits of addresses */
};

/* What glibc's malloc takes for a block. */
static inline uint64_t malloc_chunk(uint64_t bytes)
{
    return max(round_up(bytes + sizeof(size_t), 16), 32);
}

/* Its words no longer form runs. */
struct stage *relayout_stage_new(const struct relayout *plan, const struct survey *survey,
                                 struct stage *next);
