/* What a report has only as a page, where there is room for it. */
#pragma once

#include "analyzers/summary/report.h"
#include "analyzers/summary/summary.h"

/* "Object u has 93% of ...", for one that has a worst region. */
const char *describe_cost(struct arena *arena, const struct summary *summary,
                          const struct ranked *object);
/* The objects that cost most, each with where and why. */
void add_findings(struct document *document, const struct summary *summary);
/* The loops and source lines of each of the first `objects`. */
void add_places_of_objects(struct document *document, const struct summary *summary, size_t objects,
                           const struct line_quoter *quoter);
