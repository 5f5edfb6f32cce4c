/* The lines of the protocol and of the frames file: fields between tabs. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "objgrind/base/error.h"
#include "objgrind/base/vector.h"

#define PROTOCOL_NAME "objgrind-monitor"
/* No time on the monitor's clock reaches this. */
#define NEVER (INT64_C(1) << 62)

enum {
    PROTOCOL_VERSION = 1,
    MAX_LINE = 1 << 17
};

typedef VECTOR(char) byte_buffer;

void buffer_append(byte_buffer *buffer, const void *bytes, size_t count);
void buffer_printf(byte_buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);
void buffer_consume(byte_buffer *buffer, size_t count);
/* A tab, and the number. */
void buffer_add_number(byte_buffer *buffer, __int128 number);

/* Cuts a line into fields, in place. After the first failure, fields are "" and numbers `low`. */
struct fields {
    char *rest; /* NULL after the last */
    unsigned taken;
    struct error *error;
};

const char *field_text(struct fields *fields);
__int128 field_number(struct fields *fields, __int128 low, __int128 high);
/* An index into `choices`, which ends with NULL. */
unsigned field_choice(struct fields *fields, const char *const *choices);

static inline int64_t field_count(struct fields *fields)
{
    return field_number(fields, 0, INT64_MAX);
}

static inline int64_t field_time(struct fields *fields)
{
    return field_number(fields, -NEVER, NEVER);
}

/* Checks the first line of a connection or file. */
MUST_CHECK struct error *check_greeting(char *line);
