#include "objgrind/base/quantity.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char unit_letters[] = "KMGTPE";

struct error *parse_count(const char *text, uint64_t *count)
{
    char *end;
    errno = 0;
    *count = strtoull(text, &end, 10);
    if (!isdigit((unsigned char)text[0]) || *end)
        return error_new("'%s' is not a whole number", text);
    return errno ? error_new("%s is too large", text) : NULL;
}

struct error *parse_size(const char *text, uint64_t *bytes)
{
    const char *number = text + strspn(text, " \t");
    char *end;
    long double value = strtold(number, &end);
    char unit[8] = "", extra;
    int words = sscanf(end, " %7s %c", unit, &extra);
    const char *letter = unit[0] ? strchr(unit_letters, toupper((unsigned char)unit[0])) : NULL;
    const char *rest = letter ? unit + 1 + (tolower((unsigned char)unit[1]) == 'i') : unit;
    if (!isdigit((unsigned char)number[0]) || words > 1 ||
        (rest[0] && strcasecmp(rest, "b") != 0 && strcasecmp(rest, "bytes") != 0))
        return error_new("'%s' is not a size such as 4096, 48K or 8 GiB", text);
    if (letter)
        value = roundl(ldexpl(value, 10 * (int)(letter - unit_letters + 1)));
    if (value >= 0x1p63L)
        return error_new("%s is too large", text);
    if (value != floorl(value))
        return error_new("'%s' is not a whole number of bytes", text);
    *bytes = (uint64_t)value;
    return NULL;
}

/* Divides `value` until it has three digits at most, and returns the unit's letter. */
static char scale(double *value, double step)
{
    size_t unit = 0;
    for (*value /= step; *value >= 999.5; *value /= step)
        unit++;
    return unit_letters[unit];
}

struct short_text format_size(uint64_t bytes)
{
    struct short_text result;
    double value = bytes;
    char letter = scale(&value, 1024);
    int decimals = value < 99.95 && value != floor(value);
    if (bytes < 1024)
        snprintf(result.text, sizeof(result.text), "%" PRIu64 " B", bytes);
    else
        snprintf(result.text, sizeof(result.text), "%.*f %ciB", decimals, value, letter);
    return result;
}

struct short_text format_count(uint64_t count)
{
    struct short_text result;
    double value = count;
    char letter = scale(&value, 1000);
    if (count < 10000)
        snprintf(result.text, sizeof(result.text), "%" PRIu64, count);
    else
        snprintf(result.text, sizeof(result.text), "%.*f%c", value < 99.95, value, letter);
    return result;
}
