#pragma once

#include "analyzers/report/document.h"
#include "objgrind/profile/profile.h"

/* Adds what `objgrind validate` says: where a simulation and a sampled run agree. */
MUST_CHECK struct error *validate_report(const struct profile *simulated,
                                         const struct profile *sampled, struct document *document);
