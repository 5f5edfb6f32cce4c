/* Reads a trace, a block at a time. */
#pragma once

#include "objgrind/base/error.h"
#include "objgrind/stream/trace_format.h"

/* A file that the run's names came from. */
struct trace_file {
    byte_vector facts, contents;
};

struct trace {
    char *path;
    int descriptor;
    uint64_t bytes;
    byte_vector facts; /* Those of its start and of its end */
    VECTOR(struct trace_file) files;
};

/* Fills a zeroed trace. Finds out at once if it has been cut short. */
MUST_CHECK struct error *trace_open(struct trace *trace, const char *path);
/* Safe on a zeroed one. */
void trace_close(struct trace *trace);
bool is_trace_file(const char *path);

/* The value of the first fact with that key, or of the first after the value `after`; or NULL. */
const char *facts_next(const byte_vector *facts, const char *key, const char *after);
/* Of the last one; "" if there is none. */
const char *facts_get(const byte_vector *facts, const char *key);

/* One pass over the events. A trace may have many, on any threads. */
struct trace_reader;

struct trace_reader *trace_reader_new(const struct trace *trace);
void trace_reader_free(struct trace_reader *reader);
/* How much of the file it has read, from 0 to 1. */
double trace_reader_progress(const struct trace_reader *reader);
/* Decodes the next chunk into `buffer`. At the end, `chunk->words` is NULL. */
MUST_CHECK struct error *trace_reader_next(struct trace_reader *reader, struct chunk_buffer *buffer,
                                           struct chunk *chunk);
