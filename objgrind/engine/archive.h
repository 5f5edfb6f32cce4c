/* The program's files as a trace carries them, to stand in for those on the disk. */
#pragma once

#include "objgrind/base/index_map.h"
#include "objgrind/binary/copies.h"
#include "objgrind/stream/trace_reader.h"
#include "objgrind/stream/trace_writer.h"

struct address_space;

/* Writes the files that are not yet in `written`, which starts empty. */
void archive_write(const struct address_space *space, struct index_map *written,
                   struct trace_writer *writer);
/* `file_time` may be 0, for any. The binary uses the trace's memory. */
MUST_CHECK struct error *archive_open(const struct trace *trace, const char *path,
                                      int64_t file_time, struct binary **binary);
