/*
 * All of a file's nests, parsed and scheduled. isl takes nearly all the time, so nests of one shape
 * share their loops, and different shapes are scheduled on different cores.
 */
#pragma once

#include "analyzers/xfor/schedule.h"
#include "objgrind/base/string_table.h"

struct planned_nest {
    struct xfor_nest nest;
    bool is_compact;
    unsigned enclosing_nests; /* In whose labelled statements it stands */
    uint32_t shape;
};

struct xfor_shape {
    const struct planned_nest *first;
    struct xfor_loops loops;
    struct error *error;
};

struct xfor_plan {
    bool is_compact;
    VECTOR(struct planned_nest *) nests; /* In the order of their first keywords */
    VECTOR(struct xfor_shape) shapes;
    struct string_table shape_keys;
};

/* Fills a zeroed plan with the nests, in or out of others' statements. */
MUST_CHECK struct error *xfor_plan_parse(struct xfor_plan *plan, const struct xfor_source *source,
                                         bool is_compact);
MUST_CHECK struct error *xfor_plan_schedule(struct xfor_plan *plan);
void xfor_plan_deinit(struct xfor_plan *plan);
