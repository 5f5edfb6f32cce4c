/* A plan file: the memories, and for each object its memory and how a running program tells it. */
#pragma once

#include "placement/solver/problem.h"

enum {
    PLAN_VERSION = 1
};

/* A failed write is left in the stream's error flag. */
void plan_write(const struct problem *problem, const uint8_t *memory_of, FILE *stream);
/* Fills a zeroed problem, in which each object is pinned to its memory. */
MUST_CHECK struct error *plan_read(struct problem *plan, const char *path);
/* Pins each of the problem's objects that the plan names, to the memory of the same name. */
MUST_CHECK struct error *plan_pin_objects(struct problem *problem, const char *path);

/* The objects that a plan moves but an export cannot name. */
struct left_out {
    size_t count;
    const struct workload_object *worst;
};

/* Lists the heap objects that leave the default memory. Reads the modules' ELF files. */
MUST_CHECK struct error *plan_export_flexmalloc(const struct problem *problem,
                                                const uint8_t *memory_of, FILE *stream,
                                                struct left_out *left_out);
