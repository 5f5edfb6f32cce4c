/*
 * A stage that swaps an innermost loop with the one around it. It sums up each execution of the
 * nest as it goes by, and then plays it in the other order, so it holds no accesses.
 *
 * What the outer loop did around the inner one, such as the load and store of a sum, goes into the
 * new inner loop. What does not change in that loop is done once before it. The nest's fetches
 * are dropped, so no engine may follow.
 */
#pragma once

#include "objgrind/replay/nest.h"
#include "objgrind/replay/survey.h"

struct interchange_outcome {
    bool is_irregular; /* It was not rectangular and affine, and the stream is of no use */
    bool has_dependence;
    struct dependence dependence;
};

struct stage *interchange_stage_new(const struct survey *survey, uint32_t inner_loop,
                                    struct stage *next);
struct interchange_outcome interchange_outcome(struct stage *stage);
