/* What changed between two profiles. */
#pragma once

#include "analyzers/diff/gate.h"

/* The gate may have no limits. */
MUST_CHECK struct error *diff_report(const struct profile *old, const struct profile *new,
                                     struct gate *gate, struct document *document);
