/* The cells of one line of a profile. Every parser first skips the blanks before its cell. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "objgrind/base/error.h"

struct cursor {
    char *at; /* In a line that ends with a NUL, and that the parsers overwrite */
};

static inline bool cursor_is_blank(char byte)
{
    return byte == '\t' || byte == ' ';
}

/* The first byte of the next cell, or 0 at the end of the line. */
static inline char cursor_peek(struct cursor *cursor)
{
    while (cursor_is_blank(*cursor->at))
        cursor->at++;
    return *cursor->at;
}

/* Up to the next blank. "" at the end of the line. */
const char *cursor_word(struct cursor *cursor);
/* Takes a "-", if that is the next cell. */
bool cursor_take_unknown(struct cursor *cursor);
/* A quoted string, with its escapes undone. */
MUST_CHECK struct error *cursor_string(struct cursor *cursor, const char **text);
MUST_CHECK struct error *cursor_skip(struct cursor *cursor);
MUST_CHECK struct error *cursor_any_number(struct cursor *cursor, uint64_t *number);

/* Decimal, or hexadecimal after "0x". Short decimals are nearly all of a profile. */
MUST_CHECK static inline struct error *cursor_number(struct cursor *cursor, uint64_t *number)
{
    enum {
        DIGITS_THAT_ALWAYS_FIT = 19
    };
    cursor_peek(cursor);
    char *end = cursor->at;
    uint64_t value = 0;
    for (; *end >= '0' && *end <= '9'; end++)
        value = 10 * value + (*end - '0');
    if (end == cursor->at || end - cursor->at > DIGITS_THAT_ALWAYS_FIT ||
        (*end && !cursor_is_blank(*end)))
        return cursor_any_number(cursor, number);
    cursor->at = end;
    *number = value;
    return NULL;
}
