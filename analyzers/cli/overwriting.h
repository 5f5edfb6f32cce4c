/* Which files a command may write over. It asks before its work, so that a refusal loses none. */
#pragma once

#include <stddef.h>

#include "objgrind/base/error.h"

/* What took a run or a build to make. Each is replaced only by another of its kind. */
enum file_kind {
    FILE_ANSWER, /* Anything else */
    FILE_PROFILE,
    FILE_TRACE,
    FILE_FRAMES,
    FILE_PROGRAM,
};

/* Each passes a NULL path. */
MUST_CHECK struct error *check_is_no_input(const char *path, const char *const *inputs,
                                           size_t count);
/* Whether a file of this kind may, and can, be written there. */
MUST_CHECK struct error *check_writable(const char *path, enum file_kind kind);
MUST_CHECK struct error *check_are_distinct(const char *const *paths, size_t count);
