#pragma once

#include "analyzers/report/document.h"
#include "objgrind/profile/profile.h"

/* Adds what `objgrind report` says: which objects miss, in which loops, and why. */
void summary_report(const struct profile *profile, struct document *document);
/* The program, the caches, and whether the run was cut short. */
void summary_add_opening(struct document *document, const struct profile *profile);
