#pragma once

#include "analyzers/report/document.h"
#include "objgrind/profile/profile.h"

/* Adds what `objgrind report` says: which objects miss, in which loops, and why. */
void summary_report(const struct profile *profile, struct document *document);
