/*
 * A CSV file as a spreadsheet saves it: UTF-8 with or without a byte-order mark, any line ending,
 * empty rows, titles above the header, and the header's own separator (comma, semicolon or tab).
 * Columns are found by name, in any order and letter case; others are ignored.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "objgrind/base/error.h"

/* A list of them ends with {0}. */
struct spreadsheet_column {
    const char *name; /* Lower case. A space or hyphen in the file matches '_' */
    bool optional;    /* It may be absent, and its fields may be empty */
};

struct spreadsheet_row {
    const struct spreadsheet_column *columns;
    const char **fields; /* For each of `columns`: trimmed, and "" if absent */
    char separator;
};

typedef struct error *spreadsheet_visitor(const struct spreadsheet_row *row, void *context);

/*
 * Visits each row that is not empty, and holds no other. Every error, the visitor's too, names the
 * file and line.
 */
MUST_CHECK struct error *spreadsheet_read(const char *path,
                                          const struct spreadsheet_column *columns,
                                          spreadsheet_visitor *visit, void *context);
/* Whether a row with this label may hold the sums of those above it. */
bool spreadsheet_names_sum(const char *label);

/*
 * Numbers may have grouped digits, a decimal comma or an exponent; one that reads two ways, such
 * as 1.234, is refused. An empty field leaves the result as it was.
 */
MUST_CHECK struct error *spreadsheet_count(const struct spreadsheet_row *row, unsigned column,
                                           uint64_t *count);
MUST_CHECK struct error *spreadsheet_size(const struct spreadsheet_row *row, unsigned column,
                                          uint64_t *bytes);
