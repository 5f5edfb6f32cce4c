/*
 * Numbers as text, several times faster than printf. An append_ function fills a buffer that has
 * the room, and returns the new end. A put_ function writes to a stream that one thread owns.
 */
#pragma once

#include <stdio.h>

#include "objgrind/base/attributes.h"
#include "objgrind/profile/events.h"

enum {
    MOST_DIGITS = 20,
    MOST_COSTS_BYTES = EVENT_COUNT * (1 + MOST_DIGITS)
};

ALWAYS_INLINE char *append_digits(char *at, unsigned length, uint64_t number, unsigned base)
{
    for (char *digit = at + length; digit > at; number /= base)
        *--digit = "0123456789abcdef"[number % base];
    return at + length;
}

/* One digit in each byte, the first lowest. Each step halves the groups by a multiplication. */
static inline uint64_t eight_digits(uint64_t number)
{
    uint64_t fours = number / 10000 | number % 10000 << 32;
    uint64_t hundreds = fours * 10486 >> 20 & 0x7f0000007f;
    uint64_t twos = hundreds | (fours - 100 * hundreds) << 16;
    uint64_t tens = twos * 103 >> 10 & 0x000f000f000f000f;
    return tens | (twos - 10 * tens) << 8;
}

/* It may overwrite MOST_DIGITS bytes, however short the number. */
static inline char *append_decimal(char *at, uint64_t number)
{
    if (number < 10) {
        *at = (char)('0' + number);
        return at + 1;
    }
    if (number < 100000000) {
        uint64_t digits = eight_digits(number);
        unsigned zeros = __builtin_ctzll(digits) / 8;
        digits = (digits | 0x3030303030303030) >> 8 * zeros;
        __builtin_memcpy(at, &digits, sizeof(digits));
        return at + sizeof(digits) - zeros;
    }
    unsigned length = 9;
    for (uint64_t bound = 1000000000; length < MOST_DIGITS && number >= bound; bound *= 10)
        length++;
    return append_digits(at, length, number, 10);
}

static inline char *append_address(char *at, uint64_t address)
{
    *at++ = '0';
    *at++ = 'x';
    return append_digits(at, 16 - __builtin_clzll(address | 1) / 4, address, 16);
}

/* The count of each of `events` after a `separator`. Zeros at the end need `is_padded`. */
static inline char *append_costs(char *at, const uint64_t *packed, event_set events, char separator,
                                 bool is_padded)
{
    event_set present = *packed;
    for (; is_padded ? events : events & present; events &= events - 1) {
        *at++ = separator;
        at = append_decimal(at, packed_costs_take(&packed, &present, __builtin_ctzll(events)));
    }
    return at;
}

static inline void put_span(FILE *stream, const char *start, const char *end)
{
    fwrite_unlocked(start, 1, end - start, stream);
}

/* For a few bytes, where a call of fputs would cost more than they do. */
static inline void put_word(FILE *stream, const char *word)
{
    for (; *word; word++)
        putc_unlocked(*word, stream);
}

static inline void put_decimal(FILE *stream, uint64_t number)
{
    char text[MOST_DIGITS] = "";
    for (const char *digit = text, *end = append_decimal(text, number); digit < end; digit++)
        putc_unlocked(*digit, stream);
}

static inline void put_costs(FILE *stream, const struct costs *costs, event_set events,
                             char separator, bool is_padded)
{
    char text[MOST_COSTS_BYTES];
    uint64_t packed[PACKED_COSTS_MAX_WORDS];
    costs_pack(costs, packed);
    put_span(stream, text, append_costs(text, packed, events, separator, is_padded));
}
