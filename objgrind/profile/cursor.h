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

/* Takes a "-", if that is the next cell. */
static inline bool cursor_take_unknown(struct cursor *cursor)
{
    bool unknown = cursor_peek(cursor) == '-' && (!cursor->at[1] || cursor_is_blank(cursor->at[1]));
    cursor->at += unknown;
    return unknown;
}

/* Up to the next blank. "" at the end of the line. */
const char *cursor_word(struct cursor *cursor);
/* A quoted string, with its escapes undone. */
MUST_CHECK struct error *cursor_string(struct cursor *cursor, const char **text);
MUST_CHECK struct error *cursor_skip(struct cursor *cursor);
MUST_CHECK struct error *cursor_any_number(struct cursor *cursor, uint64_t *number);

/* The end of the decimal cell at `start`; or NULL if it is anything else, or very long. */
static inline char *scan_short_decimal(char *start, uint64_t *number)
{
    enum {
        DIGITS_THAT_ALWAYS_FIT = 19
    };
    char *end = start;
    uint64_t value = 0;
    for (; *end >= '0' && *end <= '9'; end++)
        value = 10 * value + (*end - '0');
    *number = value;
    bool is_whole = end > start && (cursor_is_blank(*end) || !*end);
    return is_whole && end - start <= DIGITS_THAT_ALWAYS_FIT ? end : NULL;
}

/* Decimal, or hexadecimal after "0x". Short decimals are nearly all of a profile. */
MUST_CHECK static inline struct error *cursor_number(struct cursor *cursor, uint64_t *number)
{
    cursor_peek(cursor);
    char *end = scan_short_decimal(cursor->at, number);
    if (!end)
        return cursor_any_number(cursor, number);
    cursor->at = end;
    return NULL;
}
