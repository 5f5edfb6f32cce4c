/* The text of source files, for what debug information leaves out. */
#pragma once

#include "objgrind/binary/internal.h"

/* A `for`, `while`, `do` or `loop` statement. */
struct loop_statement {
    uint32_t line;        /* Of its keyword */
    uint32_t first, last; /* Its lines, with an OpenMP directive above it */
    const struct loop_statement *parent;
};

typedef VECTOR(struct loop_statement) statement_vector;

/* The text of a line, or NULL if its file is gone or is newer than the binary. */
const char *source_line(struct binary *binary, struct binary_position position);
/* The innermost loop that holds a line, or NULL. */
const struct loop_statement *loop_statement_at(struct binary *binary,
                                               struct binary_position position);
/* Whether a line could be a loop without a keyword: a macro, a call or an array statement. */
bool may_hide_loop(struct binary *binary, struct binary_position position);
void list_source_copies(const struct binary *binary, binary_copies *copies);
void source_files_free(struct source_files *files);

/* loop_statements.c. These list a file's loops, outer ones first, and leave `parent` unset. */
void scan_braced_loops(const char *const *lines, size_t count, bool is_rust,
                       statement_vector *loops);
void scan_fortran_loops(const char *const *lines, size_t count, statement_vector *loops);
bool is_test_or_block_end(const char *text);
