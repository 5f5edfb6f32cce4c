/* A plan file: the memories, and for each object its memory and how a running program tells it. */
#pragma once

#include "placement/solver/problem.h"

enum {
    PLAN_VERSION = 1,
    SHIFT_UNIT = 16, /* What malloc aligns to */
    MAX_SHIFT_PERIOD = 1 << 30,
};

/* The objects that a plan moves, but that a file cannot name to a running program. */
struct left_out {
    size_t count;
    const struct workload_object *worst;
};

static inline void leave_out(struct left_out *left_out, const struct workload_object *object)
{
    if (!left_out->count++ || object->load_misses > left_out->worst->load_misses)
        left_out->worst = object;
}

/* A failed write is left in the stream's error flag. */
void plan_write(const struct problem *problem, const uint8_t *memory_of, FILE *stream);
/* Those that have neither a context nor an address. */
struct left_out plan_unnamed(const struct problem *problem, const uint8_t *memory_of);
/* Fills a zeroed problem, in which each object is pinned to its memory. */
MUST_CHECK struct error *plan_read(struct problem *plan, const char *path);
/* Pins each of the problem's objects that the plan keeps in one memory, to that of its name. */
MUST_CHECK struct error *plan_pin_objects(struct problem *problem, const char *path);

/* Lists the heap objects that leave the default memory. Reads the modules' ELF files. */
MUST_CHECK struct error *plan_export_flexmalloc(const struct problem *problem,
                                                const uint8_t *memory_of, FILE *stream,
                                                struct left_out *left_out);
