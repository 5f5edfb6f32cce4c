/* Turns a plan into the table that the allocator reads. */
#pragma once

#include "placement/runtime/table.h"
#include "placement/solver/problem.h"

/* A zeroed one is empty. */
struct compiled_plan {
    struct plan_table table; /* Shared with the program */
    size_t bytes;
    int file;                                       /* Holds the table, if that is mapped */
    VECTOR(const struct workload_object *) objects; /* Numbered as in the table */
    size_t unidentified;  /* Objects to act on that no running program can tell */
    size_t small_statics; /* That fill no page, and are left alone */
    struct memory_nodes {
        node_set wanted, usable;
        bool in_use;
    } nodes[MAX_MEMORIES];
};

/* Whether the plan binds none of it. If it is in the table, it is there to be shifted. */
static inline bool is_left_in_place(const struct problem *plan,
                                    const struct workload_object *object)
{
    return object->pin == plan->memories.default_memory && !object->stays.count;
}

/* `program` is the file that is to run: it may be one of the plan's modules, under another path. */
MUST_CHECK struct error *plan_compile(struct compiled_plan *compiled, const struct problem *plan,
                                      const char *program);
void compiled_plan_deinit(struct compiled_plan *compiled);
