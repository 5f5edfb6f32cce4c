#include "objgrind/profile/cursor.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

const char *cursor_word(struct cursor *cursor)
{
    cursor_peek(cursor);
    const char *word = cursor->at;
    while (*cursor->at && !cursor_is_blank(*cursor->at))
        cursor->at++;
    if (*cursor->at)
        *cursor->at++ = '\0';
    return word;
}

/* Takes what follows a backslash, and returns the byte that it stands for, or 0. */
static char take_escape(struct cursor *cursor)
{
    const char *escape = cursor->at;
    if (escape[0] == '"' || escape[0] == '\\')
        return *cursor->at++;
    if (escape[0] != 'x' || !isxdigit((unsigned char)escape[1]) ||
        !isxdigit((unsigned char)escape[2]))
        return 0;
    cursor->at += 3;
    return (char)strtoul((char[]){escape[1], escape[2], '\0'}, NULL, 16);
}

struct error *cursor_string(struct cursor *cursor, const char **text)
{
    if (cursor_peek(cursor) != '"')
        return error_new("a string must be in double quotes");
    char *end = cursor->at++;
    *text = end;
    for (char byte; (byte = *cursor->at++) != '"'; *end++ = byte) {
        if (!byte)
            return error_new("a string lacks its closing quote");
        if (byte == '\\')
            byte = take_escape(cursor);
        if (!byte)
            return error_new("a string has an escape other than \\\", \\\\ or \\x01 to \\xff");
    }
    *end = '\0';
    return NULL;
}

struct error *cursor_skip(struct cursor *cursor)
{
    const char *text;
    if (cursor_peek(cursor) == '"')
        return cursor_string(cursor, &text);
    cursor_word(cursor);
    return NULL;
}

/* Takes an address as we write it, several times faster than strtoull. */
static bool take_plain_address(struct cursor *cursor, uint64_t *number)
{
    if (cursor_peek(cursor) != '0' || cursor->at[1] != 'x')
        return false;
    char *start = cursor->at + 2, *end = start;
    uint64_t value = 0;
    for (; (*end >= '0' && *end <= '9') | (*end >= 'a' && *end <= 'f'); end++)
        value = 16 * value + (*end & 0xf) + 9 * (*end >> 6);
    if (end == start || end - start > 16 || (*end && !cursor_is_blank(*end)))
        return false;
    cursor->at = end;
    *number = value;
    return true;
}

struct error *cursor_any_number(struct cursor *cursor, uint64_t *number)
{
    if (take_plain_address(cursor, number))
        return NULL;
    const char *word = cursor_word(cursor);
    char *end;
    errno = 0;
    *number = strtoull(word, &end, word[0] == '0' && word[1] == 'x' ? 16 : 10);
    if (!isdigit((unsigned char)word[0]) || *end)
        return error_new("'%.40s' is not a whole number", word);
    return errno ? error_new("%.40s is too large", word) : NULL;
}
