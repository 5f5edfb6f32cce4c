/* The files that a binary's answers came from, so that it can be opened again when they are gone.
 */
#pragma once

#include "objgrind/base/vector.h"
#include "objgrind/binary/binary.h"

enum copy_role {
    COPY_OF_IMAGE,
    COPY_OF_DEBUG_FILE,
    COPY_OF_SOURCE,
    COPY_OF_SPLIT_UNIT, /* A .dwo file */
    COPY_ROLE_COUNT
};

struct binary_copy {
    enum copy_role role;
    const char *path; /* A source's, or a split unit's as its skeleton names it */
    const void *contents;
    size_t bytes;
};

typedef VECTOR(struct binary_copy) binary_copies;

/*
 * Appends the image, and then all else that has been read so far. A debug
 * file that came with the system is left out: it is large, and is found again by its build id.
 */
void binary_list_copies(struct binary *binary, binary_copies *copies);
/* The first copy is the image, which was at `path` and written at `file_time`. They outlive it. */
MUST_CHECK struct error *binary_open_copies(const char *path, int64_t file_time,
                                            const binary_copies *copies, struct binary **binary);
