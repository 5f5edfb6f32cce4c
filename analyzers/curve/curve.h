/* Misses against cache size and ways, for the run and for each object. */
#pragma once

#include "analyzers/report/document.h"
#include "objgrind/profile/filter.h"
#include "objgrind/replay/replay.h"

/* Reads the trace once. */
MUST_CHECK struct error *curve_report(const struct replay *replay,
                                      const struct profile_filter *filter,
                                      struct document *document);
