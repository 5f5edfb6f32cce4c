/*
 * The frames file: the setup, and then each message after the number of its source. It is written
 * as the run goes, so whatever was reported survives the monitor.
 */
#pragma once

#include "analyzers/monitor/results.h"
#include "objgrind/base/output_file.h"

/* A journal adds messages to its results, and stores them if it has a file. */
struct journal {
    struct results results;
    const char *path;
    struct output_file file;
};

/* Replaces no file but a frames file, and that only once it is closed. `path` may be NULL. */
MUST_CHECK struct error *journal_open(struct journal *journal, const struct setup *setup,
                                      const char *path);
/* One line, without its end. */
MUST_CHECK struct error *journal_add(struct journal *journal, uint64_t source, const char *line);
/* Lines that the monitor made itself. Empties the buffer. */
void journal_add_own(struct journal *journal, uint64_t source, byte_buffer *lines);
/* Reports any write that failed. */
MUST_CHECK struct error *journal_close(struct journal *journal);
void journal_deinit(struct journal *journal);

bool is_frames_file(const char *path);
/* Fills an empty setup, and results that refer to it. A file that was cut short is incomplete. */
MUST_CHECK struct error *journal_read(struct journal *journal, struct setup *setup,
                                      const char *path);
