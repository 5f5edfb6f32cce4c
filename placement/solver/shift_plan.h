/* The shifts that were advised, as a plan for the allocator. */
#pragma once

#include "objgrind/replay/candidate.h"
#include "placement/solver/plan.h"

/*
 * Writes those of `candidates` that are shifts, and counts the objects that it could shift and
 * those that it could not. With none, the plan is one that changes nothing.
 */
void shift_plan_write(struct survey *survey, const candidate_list *candidates, FILE *stream,
                      size_t *shifted, size_t *unshifted);
