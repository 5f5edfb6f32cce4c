/* How much of one memory is worth buying: the best plan at each of several sizes. */
#pragma once

#include "placement/solver/place.h"

struct sweep_point {
    uint64_t bytes;
    bool fits; /* A placement was found */
    uint64_t stall_cycles, lower_bound;
};

struct sweep {
    unsigned memory;
    VECTOR(struct sweep_point) points; /* Smallest first */
};

/* "MEMORY" doubles its size until all the objects fit in it; "MEMORY:1G,2G" gives the sizes. */
MUST_CHECK struct error *sweep_parse(struct sweep *sweep, const struct problem *problem,
                                     const char *request);
void sweep_run(struct sweep *sweep, const struct problem *problem, const struct effort *effort);
void sweep_deinit(struct sweep *sweep);
