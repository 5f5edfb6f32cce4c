/* Events from a CSV file with the columns tap and time, and perhaps length, value and state. */
#pragma once

#include "analyzers/monitor/journal.h"

enum {
    MAX_EVENTS_HELD = 20000000
};

struct recorded_event {
    __int128 time; /* In billionths, as are the others */
    __int128 value, length;
    uint32_t row;
    uint32_t tap;
    bool has_length, is_state;
};

struct recorded_tap {
    bool has_length, has_state;
};

struct recorded {
    struct string_table taps;
    VECTOR(struct recorded_tap) facts;
    const char *path;
    /* In order of time, and then of the file. None if the file is long and is in that order. */
    VECTOR(struct recorded_event) events;
    size_t limit, most_held, count;
    bool is_unsorted;
    unsigned decimals;
    __int128 origin, earliest, latest, largest; /* The last is of values and lengths */
    double sum_of_times;
};

/* Refuses more than `limit` events if it would have to hold them: in a pipe, or out of order. */
MUST_CHECK struct error *recorded_read(struct recorded *recorded, const char *path, size_t limit);
void recorded_deinit(struct recorded *recorded);

/* From the first event to the last, in units of 10^-decimals. */
int64_t recorded_duration(const struct recorded *recorded);
/* Refuses a question about a tap or length that the file lacks. */
MUST_CHECK struct error *recorded_check(const struct recorded *recorded, const struct setup *setup);
MUST_CHECK struct error *recorded_play(struct recorded *recorded, struct journal *journal);
