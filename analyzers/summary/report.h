#pragma once

#include "analyzers/report/document.h"
#include "objgrind/profile/profile.h"

/*
 * Adds what `objgrind report` says: which objects miss, in which loops, and why. The profile must
 * last until the document is rendered.
 */
void summary_report(const struct profile *profile, struct document *document);

/* Gives the text of a source line, or NULL. */
struct line_quoter {
    const char *(*read)(void *context, struct source_position position);
    void *context;
};

/* The same. A page also quotes its objects' lines, unless `quoter` is NULL. */
void summary_report_quoting(const struct profile *profile, const struct line_quoter *quoter,
                            struct document *document);
/* The program, the caches, and whether the run was cut short. */
void summary_add_opening(struct document *document, const struct profile *profile);
