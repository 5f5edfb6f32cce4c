/* Which branches run and are mispredicted, which blocks are hot, and which code never ran. */
#pragma once

#include "analyzers/report/document.h"
#include "objgrind/profile/profile.h"

MUST_CHECK struct error *branches_report(const struct profile *profile, struct document *document);

/* The part of it that needs the profile's blocks. */
void add_blocks_and_coverage(const struct profile *profile, struct document *document);
