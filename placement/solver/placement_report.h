/* What `objgrind place` says. */
#pragma once

#include "analyzers/report/document.h"
#include "placement/solver/plan.h"
#include "placement/solver/rerun.h"
#include "placement/solver/sweep.h"

void report_placement(struct document *document, const struct problem *problem,
                      const struct outcome *outcome);
void report_left_out(struct document *document, const char *key, const char *path,
                     struct left_out left_out);
void report_rerun(struct document *document, const struct problem *problem,
                  const struct rerun *rerun);
void report_sweep(struct document *document, const struct problem *problem,
                  const struct sweep *sweep);
