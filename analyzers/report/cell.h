/* A typed value: people see it rounded and with its unit, and programs get it exactly. */
#pragma once

#include <stddef.h>

#include "objgrind/profile/events.h"

enum cell_type {
    CELL_NONE, /* Blank, or null */
    CELL_TEXT,
    CELL_FLAG,
    CELL_INTEGER, /* In full, and may be negative */
    CELL_COUNT,   /* 10.7M */
    CELL_SIZE,    /* 48 KiB */
    CELL_ADDRESS, /* A hexadecimal string, in JSON too */
    CELL_REAL,
    CELL_PERCENT, /* 45%; programs get 0.45 */
    CELL_EVENTS,  /* For programs: an object in JSON, and a column for each event in CSV */
    CELL_LIST,    /* An array in JSON; elsewhere joined by commas */
};

struct cell {
    enum cell_type type;
    union {
        const char *text;
        uint64_t number;
        double real;
        const struct costs *costs;
        const uint64_t *packed_costs; /* What `costs` becomes inside a document */
        const struct cell *items;
    };
    union {
        int decimals;
        event_set events;
        size_t item_count;
    };
};

static inline struct cell cell_none(void)
{
    return (struct cell){.type = CELL_NONE};
}

/* NULL and "" give cell_none(). */
static inline struct cell cell_text(const char *text)
{
    return text && *text ? (struct cell){.type = CELL_TEXT, .text = text} : cell_none();
}

static inline struct cell cell_flag(bool flag)
{
    return (struct cell){.type = CELL_FLAG, .number = flag};
}

static inline struct cell cell_integer(int64_t integer)
{
    return (struct cell){.type = CELL_INTEGER, .number = integer};
}

static inline struct cell cell_count(uint64_t count)
{
    return (struct cell){.type = CELL_COUNT, .number = count};
}

static inline struct cell cell_size(uint64_t bytes)
{
    return (struct cell){.type = CELL_SIZE, .number = bytes};
}

static inline struct cell cell_address(uint64_t address)
{
    return (struct cell){.type = CELL_ADDRESS, .number = address};
}

/* A number that is not finite gives cell_none(). */
static inline struct cell cell_real(double real, int decimals)
{
    struct cell cell = {.type = CELL_REAL, .real = real, .decimals = decimals};
    return __builtin_isfinite(real) ? cell : cell_none();
}

/* A share of nothing gives cell_none(). */
static inline struct cell cell_percent(double part, double whole)
{
    return whole ? (struct cell){.type = CELL_PERCENT, .real = part / whole} : cell_none();
}

static inline struct cell cell_events(const struct costs *costs, event_set events)
{
    return (struct cell){.type = CELL_EVENTS, .costs = costs, .events = events};
}

/* The items may be lists themselves. */
static inline struct cell cell_list(const struct cell *items, size_t count)
{
    return (struct cell){.type = CELL_LIST, .items = items, .item_count = count};
}
