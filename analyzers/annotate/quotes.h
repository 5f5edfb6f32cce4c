/* Single lines of many source files, each of which is read once. */
#pragma once

#include "analyzers/annotate/source_text.h"
#include "objgrind/profile/profile.h"

/* Zeroed, but for the first three members. */
struct source_quotes {
    const char *const *folders; /* Where the sources have moved to */
    size_t folder_count;
    time_t recorded; /* When the profile was written */
    struct string_table paths;
    VECTOR(struct source_text) texts; /* By path */
};

/* Without its indentation. NULL if the file cannot be read, or has changed since the run. */
const char *source_quote(struct source_quotes *quotes, struct source_position position);
void source_quotes_deinit(struct source_quotes *quotes);
