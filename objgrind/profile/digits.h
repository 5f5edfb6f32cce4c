/* Numbers to a stream that one thread owns, several times faster than fprintf. */
#pragma once

#include <stdio.h>

#include "objgrind/base/attributes.h"
#include "objgrind/profile/events.h"

ALWAYS_INLINE void put_digits(FILE *stream, uint64_t number, unsigned base)
{
    char digits[20];
    unsigned count = 0;
    do {
        digits[count++] = "0123456789abcdef"[number % base];
        number /= base;
    } while (number);
    while (count)
        putc_unlocked(digits[--count], stream);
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
    event_set left = is_padded ? events : events & costs_nonzero(costs);
    event_set_for_each (event, events) {
        if (!left)
            break;
        left &= ~event_bit(event);
        putc_unlocked(separator, stream);
        put_decimal(stream, costs->of[event]);
    }
}
