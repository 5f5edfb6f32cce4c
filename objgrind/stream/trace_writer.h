/* Writes a trace as its run goes on. It has a hidden name until it is first finished. */
#pragma once

#include "objgrind/base/error.h"
#include "objgrind/stream/trace_format.h"

struct trace_writer;

/* Adds "key=value" to a list of facts. */
void facts_add(byte_vector *facts, const char *format, ...) PRINTF_LIKE(2, 3);

/* `path` is in the folder where the trace will be. */
MUST_CHECK struct error *trace_writer_new(const char *path, const byte_vector *facts,
                                          struct trace_writer **writer);
/* Discards a trace that was never finished. Safe on NULL. */
void trace_writer_free(struct trace_writer *writer);

/* A failure in these removes the trace, to leave room for the profile; finishing reports it. */
void trace_writer_add_chunk(struct trace_writer *writer, const struct chunk *chunk);
void trace_writer_add_file(struct trace_writer *writer, const byte_vector *facts,
                           const void *contents, size_t bytes);

/* Makes the trace whole, under the name `path`. It may go on, and be finished again. */
MUST_CHECK struct error *trace_writer_finish(struct trace_writer *writer, const char *path,
                                             const byte_vector *facts);

/* Call in a forked child. Its trace begins with a copy of its parent's, made when first needed. */
void trace_writer_follow_fork(struct trace_writer *writer);
/* Whether it is a child's, and has had too little to write for that copy to be made. */
bool trace_writer_is_borrowed(const struct trace_writer *writer);
