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
};

struct outcome {
    enum method method;
    struct placement by_method[METHOD_COUNT];
    uint64_t lower_bound;
};

/* Fails, and says why, if `method` finds no placement. */
MUST_CHECK struct error *place_objects(const struct problem *problem, enum method method,
                                       const struct effort *effort, struct outcome *outcome);
void outcome_deinit(struct outcome *outcome);

/* Fills a zeroed placement, unless the solution has no assignment. */
void placement_describe(struct placement *placement, const struct problem *problem,
                        const struct model *model, const struct solution *solution);
/* The solution's bound in the placement's terms, which include the objects that have no pages. */
uint64_t placement_bound(const struct placement *placement, const struct solution *solution);
void placement_deinit(struct placement *placement);
