/* Source lines, with their objects and misses. */
#pragma once

#include <time.h>

#include "analyzers/report/document.h"
#include "objgrind/profile/profile.h"

#define USUAL_CONTEXT UINT64_MAX

struct annotate_options {
    const char *const *sources; /* To show whole. With none, the worst lines of any file */
    size_t source_count;
    const char *const *folders; /* Where the sources have moved to */
    size_t folder_count;
    uint64_t context; /* Lines to show on each side of a costly one, or USUAL_CONTEXT */
    time_t recorded;  /* When the profile was written; 0 if unknown */
    bool omits_text;  /* No source file is read */
};

/* The profile must last until the document is rendered. */
MUST_CHECK struct error *annotate_report(const struct profile *profile,
                                         const struct annotate_options *options,
                                         struct document *document);
