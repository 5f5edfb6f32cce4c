/* What threads share, where each of them goes, and how they would fare two to a core. */
#pragma once

#include "analyzers/report/document.h"
#include "objgrind/replay/replay.h"

/* With `lists_all`, even sharing that is too rare to matter is listed. */
void threads_report(const struct profile *profile, bool lists_all, struct document *document);

/* Fills two zeroed profiles: with a core for each thread, and with siblings, unless there are none.
 */
MUST_CHECK struct error *smt_simulate(const struct replay *replay, struct profile *alone,
                                      struct profile *together, unsigned *siblings);
void smt_report(const struct profile *alone, const struct profile *together, unsigned siblings,
                struct document *document);

/* The parts of threads_report. */
void add_sharing(const struct profile *profile, bool lists_all, struct document *document);
void add_matrix(const struct profile *profile, struct document *document);
void add_ranges(const struct profile *profile, struct document *document);
void add_pages(const struct profile *profile, struct document *document);
