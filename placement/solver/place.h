/* Solves a problem by one method, beside the others that it is compared with. */
#pragma once

#include "placement/solver/problem.h"

enum method {
    METHOD_EXACT,
    METHOD_GREEDY,
    METHOD_INVERTED,
    METHOD_COUNT,
};

/* Ends with NULL. */
extern const char *const method_names[];

struct memory_use {
    uint64_t objects;
    uint64_t peak_pages;
    uint64_t stall_cycles;
    int64_t change; /* In stall cycles, against the same objects in the default memory */
};

struct placement {
    bool tried;
    bool settled;       /* The method ran to its end */
    uint8_t *memory_of; /* For each object; NULL if the method found no placement */
    uint64_t stall_cycles;
    struct memory_use uses[MAX_MEMORIES];

    /* If objects migrate, `memory_of` is where they begin, and `stall_cycles` has the copying. */
    uint8_t *memory_in; /* By object, then phase */
    uint32_t phase_count;
    uint64_t copy_cycles;
};

enum {
    NOT_ALIVE = UINT8_MAX
};

static inline unsigned placement_memory_in(const struct placement *placement, size_t object,
                                           uint32_t phase)
{
    return placement->memory_in ? placement->memory_in[object * placement->phase_count + phase]
                                : placement->memory_of[object];
}

struct outcome {
    enum method method;
    struct placement by_method[METHOD_COUNT];
    uint64_t lower_bound; /* Of the plans in which nothing migrates */
    struct placement migrating;
};

/* The one that was asked for. */
#define outcome_plan(outcome)                                                                      \
    ((outcome)->migrating.memory_of ? &(outcome)->migrating                                        \
                                    : &(outcome)->by_method[(outcome)->method])

/* Fails, and says why, if `method` finds no placement. */
MUST_CHECK struct error *place_objects(const struct problem *problem, enum method method,
                                       const struct effort *effort, struct outcome *outcome);
void outcome_deinit(struct outcome *outcome);

/* Fills a zeroed placement, unless the solution has no assignment. */
void placement_describe(struct placement *placement, const struct problem *problem,
                        const struct packing_model *model, const struct solution *solution);
/* The solution's bound in the placement's terms, which include the objects that have no pages. */
uint64_t placement_bound(const struct placement *placement, const struct solution *solution);
/* One object's stalls. */
uint64_t placement_cycles(const struct placement *placement, const struct problem *problem,
                          size_t object);
void placement_deinit(struct placement *placement);
