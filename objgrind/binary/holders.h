/* Finds the variable that holds a new block, in each function of a chain of inlined calls. */
#pragma once

#include "objgrind/binary/expression.h"
#include "objgrind/binary/locations.h"
#include "objgrind/binary/pointer_flow.h"

enum holder_rank {
    HOLDER_NONE,
    HOLDER_INTERIOR, /* It points into the block */
    HOLDER_LOCAL,    /* A plain local pointer */
    HOLDER_OUT,      /* What a parameter points at, as in "*result" */
    HOLDER_PLACE,    /* A member, an element, a container or a global */
};

/* One function around the call, inlined or not. */
struct level {
    Dwarf_Die entry;
    struct binary_position position; /* Of the call in it */
    bool is_system;
    enum holder_rank rank;
    uint32_t nesting, steps;
    struct expression holder;
};

struct holders {
    struct flow_observer observer;
    struct binary *binary;
    const struct flow_instruction *call;
    VECTOR(struct level) levels; /* The innermost first; none without debug information */
    struct frame_variables locals;
    struct index_map considered; /* Variables, each with a path: a second offer could not win */
    unsigned earlier_calls;      /* To the same function from the same line */
    struct pointer_flow flow;
};

/* `reads_debug_info` may be false to learn the flow alone. */
void holders_find(struct holders *holders, struct binary *binary, struct function_code *code,
                  uint64_t return_address, const struct handover *received, bool reads_debug_info);
void holders_deinit(struct holders *holders);
