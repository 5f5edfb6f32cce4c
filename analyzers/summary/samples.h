/* The parts of a report in which a sampled profile differs. */
#pragma once

#include "analyzers/report/document.h"
#include "analyzers/summary/summary.h"

/* Says what the samples are, how many were taken and lost, and which levels served them. */
void add_sampling(struct document *document, const struct summary *summary);

void add_sample_columns(struct table *table);
void add_sample_cells(struct table *table, const struct summary *summary,
                      const struct ranked *item);
