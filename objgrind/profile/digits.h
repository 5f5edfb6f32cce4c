/* Numbers to a stream that one thread owns, several times faster than fprintf. */
#pragma once

#include <stdio.h>

#include "objgrind/base/attributes.h"
#include "objgrind/profile/events.h"

enum {
    MOST_DIGITS = 20
};

/* Fills a buffer backwards from `end`, and returns the first digit. */
ALWAYS_INLINE char *prepend_digits(char *end, uint64_t number, unsigned base)
{
    do
        *--end = "0123456789abcdef"[number % base];
    while (number /= base);
    return end;
}

ALWAYS_INLINE void put_digits(FILE *stream, uint64_t number, unsigned base)
{
    char buffer[MOST_DIGITS], *end = buffer + sizeof(buffer);
    for (const char *digit = prepend_digits(end, number, base); digit < end; digit++)
        putc_unlocked(*digit, stream);
}

static inline void put_decimal(FILE *stream, uint64_t number)
{
    put_digits(stream, number, 10);
}

static inline void put_address(FILE *stream, uint64_t address)
{
    putc_unlocked('0', stream);
    putc_unlocked('x', stream);
    put_digits(stream, address, 16);
}

/* The count of each of `events` after a `separator`. Zeros at the end need `is_padded`. */
static inline void put_costs(FILE *stream, const struct costs *costs, event_set events,
                             char separator, bool is_padded)
{
    char buffer[EVENT_COUNT * (1 + MOST_DIGITS)], *end = buffer + sizeof(buffer), *start = end;
    for (unsigned event = EVENT_COUNT; event-- > 0;) {
        if (event_set_has(events, event) && (costs->of[event] || start < end || is_padded)) {
            start = prepend_digits(start, costs->of[event], 10);
            *--start = separator;
        }
    }
    if (start < end)
        fwrite_unlocked(start, 1, end - start, stream);
}
