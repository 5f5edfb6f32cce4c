/*
 * How deep an access's line lay in the LRU stacks of many caches at once (Mattson's method): it
 * hits in every cache with more ways than that. The caches have 1, 2, 4, ... sets, or are fully
 * associative.
 */
#pragma once

#include "objgrind/base/vector.h"
#include "objgrind/sim/line_keys.h"

enum {
    STACK_SHAPES = 17, /* Shape k has 2^k sets */
    STACK_WAYS = 16,   /* Also the depth of a line that is not in its set */
};
#define NEVER_TOUCHED UINT32_MAX

struct stack_depths {
    unsigned shapes; /* From this shape on, the depth is 0 and `in_set` is not filled */
    uint8_t in_set[STACK_SHAPES];
    uint32_t overall; /* Distinct lines since its last use, or NEVER_TOUCHED */
};

struct stack_distances {
    struct line_keys keys;
    uint32_t *sets; /* Of all shapes. Each holds its keys' complements, the latest first */

    /* Lines that have left the one set of shape 0 are numbered as they leave. */
    struct index_map lines;    /* From a key to its index in `turns` */
    VECTOR(uint32_t) turns;    /* Each line's latest number */
    VECTOR(uint64_t) is_out;   /* A bit for each number whose line has not come back */
    VECTOR(uint32_t) returned; /* A Fenwick tree: by word of `is_out`, the bits since cleared */
    uint32_t next_turn, returned_count;
    uint32_t front_lines[STACK_WAYS]; /* Indices in `turns`, in the order of shape 0 */
};

void stack_distances_init(struct stack_distances *stacks, uint32_t line_bytes);
void stack_distances_deinit(struct stack_distances *stacks);

/* An access across two lines is as deep as the deeper. */
void stack_distances_access(struct stack_distances *stacks, uint64_t first_byte, uint64_t last_byte,
                            struct stack_depths *depths);
