/* One rule or measure at work on a stream of events. Private to the observer. */
#pragma once

#include "analyzers/monitor/distribution.h"
#include "analyzers/monitor/setup.h"
#include "objgrind/tap/rings.h"

enum {
    STATES = 1 << STATE_BITS,
    VIOLATIONS_KEPT = 10,
};

/* The part of a series that is not yet in a frame. */
struct series {
    struct distribution distribution;
    int64_t start;
};

struct tap {
    const char *name;
    uint32_t number;
    enum tap_kind kind;
    bool is_declared, has_fired;
    int64_t count, last_time, length, threads_in[STATES];
    struct tap *queue; /* For a pop, the tap of the pushes */
    struct index_map state_by_thread;
    struct series values, gaps;
    VECTOR(struct watch *) watches;
    unsigned forwarding_watches; /* Those that the monitor has to check */
};

/* An operand, and for an indexed one the values that wait for the other operands' events. */
struct input {
    const struct operand *operand;
    struct tap *tap;
    int64_t next_event;
    double *waiting;
    size_t first, count, capacity;
    struct series counted; /* For count() and rate() */
};

enum watch_place {
    WATCH_UNTOUCHED, /* None of its taps has fired here */
    WATCH_SHARED,    /* Some have, so the monitor gets their events */
    WATCH_HERE,      /* All have, or this is the monitor */
};

struct watch {
    const struct question *question;
    struct input *inputs;
    double operands[MAX_OPERANDS];
    VECTOR(struct tap *) taps;
    enum watch_place place;
    int64_t index;
    unsigned inputs_lacking;
    uint64_t held, most_held;

    int64_t stop_at; /* Past a lost event, indices no longer match */
    const char *stop_reason;
    bool has_overflowed, has_told_stop;

    /* A measure with no index is a level, which is weighted by the time for which it holds. */
    bool level_counts;
    int64_t level, level_since;
    unsigned extra_decimals;
    struct series series;

    uint64_t checked, violations, violations_kept;
    byte_buffer untold; /* Lines about violations */
};

/* The caller sets each input's tap. */
struct watch *watch_new(const struct question *question, uint64_t memory);
void watch_free(struct watch *watch);

/* Takes an event of one of its taps, after the tap's own state has. */
void watch_take(struct watch *watch, const struct tap *tap, const int64_t *terms);
/* Brings a level up to `time`. */
void watch_advance(struct watch *watch, int64_t time);
void watch_stop(struct watch *watch, int64_t time, const char *reason);
