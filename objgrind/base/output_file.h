/*
 * A file that appears whole or not at all: it is written beside its destination and renamed.
 * Devices and pipes, such as /dev/stdout, are written in place.
 */
#pragma once

#include <stdio.h>

#include "objgrind/base/error.h"

enum {
    OUTPUT_BUFFER_BYTES = 64 << 10 /* With stdio's 4 KiB, a large file is mostly system calls */
};

struct output_file {
    FILE *stream;
    char *buffer;
    char *path;
    char *temporary; /* NULL when writing in place */
};

MUST_CHECK struct error *output_file_open(struct output_file *file, const char *path);
/* Closes the stream and reports any write that failed. Commit may follow later. */
MUST_CHECK struct error *output_file_close(struct output_file *file);
/* Gives the file its name while it is still being written: for a format that shows a cut. */
MUST_CHECK struct error *output_file_reveal(struct output_file *file);
/* Closes the stream if it is open, and gives the file its name. */
MUST_CHECK struct error *output_file_commit(struct output_file *file);
/* Discards a file that was not committed. Safe on a zeroed one. */
void output_file_deinit(struct output_file *file);

/* Makes a private folder under $TMPDIR or /tmp, and gives its path. Free that. */
MUST_CHECK struct error *make_temporary_folder(char **path);
/* A temporary folder, with all that is in it. */
void remove_folder(const char *path);
