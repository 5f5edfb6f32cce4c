/* The program's files as a trace carries them, to stand in for those on the disk. */
#pragma once

#include "objgrind/binary/copies.h"
#include "objgrind/stream/trace_reader.h"
#include "objgrind/stream/trace_writer.h"

struct modules;

/* How many of each module's files a trace has been given. */
typedef VECTOR(size_t) archive_progress;

void archive_write(const struct modules *modules, archive_progress *progress,
                   struct trace_writer *writer);
/* `file_time` may be 0, for any. The binary uses the trace's memory. */
MUST_CHECK struct error *archive_open(const struct trace *trace, const char *path,
                                      int64_t file_time, struct binary **binary);
