/* What became of a plan in a run. */
#pragma once

#include "analyzers/report/document.h"
#include "placement/apply/compile.h"

/* Fails if the run was not one of the program that the plan is for. */
MUST_CHECK struct error *check_applied(const struct compiled_plan *compiled,
                                       const struct problem *plan);
void report_applied(struct document *document, const struct compiled_plan *compiled,
                    const struct problem *plan);
