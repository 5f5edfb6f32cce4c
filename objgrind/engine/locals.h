/*
 * Large arrays in stack frames, which are objects while their frame lives.
 *
 * Each change to the object map costs as much as a thousand simulated instructions. So a function
 * whose calls are many and short is followed in bursts, and between them its arrays are "(stack)".
 */
#pragma once

#include "objgrind/engine/code.h"
#include "objgrind/engine/object_map.h"

struct locals {
    VECTOR(struct frame_change {
        uint64_t return_slot;
        uint32_t segment; /* The first of the function */
        bool pushed;
    }) changes;
    VECTOR(struct burst {
        uint64_t ends; /* The clock before which no other may begin */
        uint32_t segment;
        uint32_t calls;
    }) bursts;
    struct index_map burst_by_segment;
    VECTOR(uint32_t) resting; /* Bursts that ended early; their segments lack ROLE_HAS_LOCALS */
    uint64_t next_waking;
};

void locals_deinit(struct locals *locals);

static inline bool locals_have_work(const struct locals *locals, uint64_t clock)
{
    return locals->changes.count || (locals->resting.count && clock >= locals->next_waking);
}

/* Makes the changes. Every access from before them must have been charged. */
void locals_update(struct locals *locals, struct code *code, struct object_map *map);
