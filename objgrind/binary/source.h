/* The text of source files, for the little that debug information leaves out. */
#pragma once

#include "objgrind/binary/internal.h"

/* The text of a line, or NULL if its file is gone or is newer than the binary. */
const char *source_line(struct binary *binary, struct binary_position position);
/* Given the line of a loop's test, that of its `for`, `while` or `do`. */
uint32_t loop_statement_line(struct binary *binary, struct binary_position test);
void source_files_free(struct source_files *files);
