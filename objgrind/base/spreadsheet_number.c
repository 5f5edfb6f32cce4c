/* Numbers as a spreadsheet shows them, in any locale that writes them with these digits. */
#include <ctype.h>
#include <math.h>
#include <string.h>

#include "objgrind/base/memory.h"
#include "objgrind/base/quantity.h"
#include "objgrind/base/spreadsheet.h"

#define DIGITS "0123456789"

/* The mark that `text` starts with, if exactly three digits follow it. */
static const char *group_mark(const char *text)
{
    static const char *const marks[] = {",", ".", " ", "'", "\u2019", "\u00a0", "\u202f"};
    for (size_t i = 0; i < ARRAY_SIZE(marks); i++) {
        size_t length = strlen(marks[i]);
        if (strncmp(text, marks[i], length) == 0 && strspn(text + length, DIGITS) == 3)
            return marks[i];
    }
    return NULL;
}

/* Drops the marks between groups of digits, and makes a decimal comma a point. */
static struct error *make_plain(const char *text, char separator, char *plain)
{
    size_t lead = strspn(text, DIGITS), groups = 0;
    const char *rest = text + lead;
    const char *mark = lead && lead <= 3 && text[0] != '0' ? group_mark(rest) : NULL;
    char *end = mempcpy(plain, text, lead);
    for (; mark && group_mark(rest) == mark; rest += strlen(mark) + 3, groups++)
        end = mempcpy(end, rest + strlen(mark), 3);
    bool one_mark = groups == 1 && *rest != '.' && *rest != ',';
    if (one_mark && *mark == '.' && *rest && (separator == ',' || toupper(*rest) == 'E')) {
        end = plain; /* 1.125 GiB or 1.125E+09 */
        rest = text;
    } else if (one_mark && (*mark == '.' || (*mark == ',' && (separator != ',' || *rest)))) {
        return error_new("in '%s', '%s' may mark thousands or decimals; write it without", text,
                         mark);
    }
    memcpy(end, rest, strlen(rest) + 1);
    if (*end == ',')
        *end = '.';
    return NULL;
}

/* Also 5000.0 and 1.2E+07. */
static struct error *parse_whole(const char *text, uint64_t *count)
{
    char *end;
    long double value = strtold(text, &end);
    if (!isdigit((unsigned char)*text) || *end || value != floorl(value) || value >= 0x1p64L)
        return parse_count(text, count);
    *count = value;
    return NULL;
}

static struct error *parse_field(const struct spreadsheet_row *row, unsigned column,
                                 struct error *(*parse)(const char *, uint64_t *), uint64_t *value)
{
    const char *text = row->fields[column];
    if (!*text)
        return NULL;
    AUTO_FREE char *plain = xstrdup(text);
    struct error *error = make_plain(text, row->separator, plain) ?: parse(plain, value);
    return error_wrap(error, "%s", row->columns[column].name);
}

struct error *spreadsheet_count(const struct spreadsheet_row *row, unsigned column, uint64_t *count)
{
    return parse_field(row, column, parse_whole, count);
}

struct error *spreadsheet_size(const struct spreadsheet_row *row, unsigned column, uint64_t *bytes)
{
    return parse_field(row, column, parse_size, bytes);
}
