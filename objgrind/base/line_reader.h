/* The lines of a text file, in bounded memory. They may end in LF, CRLF or CR. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

#include "objgrind/base/error.h"
#include "objgrind/base/vector.h"

enum {
    MAX_LINE_MIB = 32
};

/* Give it a `stream`, which it then owns, and a `path`, and zero the rest. */
struct line_reader {
    FILE *stream;
    const char *path;

    /* Without its end, or a byte-order mark; NULL after the last. The caller may change it. */
    char *line;
    size_t length, number;
    bool is_cut; /* The file ends in it */

    VECTOR(char) buffer;
    size_t taken;
};

/* Refuses a line that is too long or holds a NUL. Errors name the file and line. */
MUST_CHECK struct error *line_reader_next(struct line_reader *reader);
void line_reader_deinit(struct line_reader *reader);
