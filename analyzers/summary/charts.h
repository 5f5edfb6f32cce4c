/* Pictures of which objects miss, and in which loops. */
#pragma once

#include "analyzers/report/document.h"
#include "analyzers/summary/summary.h"

void add_objects_chart(struct document *document, const struct summary *summary);
void add_heat_map(struct document *document, const struct summary *summary);
