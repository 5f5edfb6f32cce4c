#pragma once

#include "analyzers/report/document.h"
#include "objgrind/profile/profile.h"

/* Each thread's costs, under a heading, if there were several. */
void add_threads_table(struct document *document, const struct profile *profile);
