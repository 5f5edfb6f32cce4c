/*
 * Turns events, in order of time, into messages: frames, and the verdicts of rules. Each agent
 * has one for its process. The monitor has one for the questions that span processes.
 */
#pragma once

#include "analyzers/monitor/watch.h"

enum observer_role {
    OBSERVER_AGENT, /* Answers the questions whose taps all fire here, and forwards for the rest */
    OBSERVER_MONITOR, /* Answers every question, and leaves the taps' own series to the agents */
    OBSERVER_ALONE,   /* Sees every event */
};

enum {
    /* An agent tells its time this often, in nanoseconds, and that comes out of its bandwidth. */
    HEARTBEAT_PERIOD = 50000000,
    HEARTBEAT_BANDWIDTH = 512,
    MAX_TAPS_IN_RUN = 8192
};

extern const char *const tap_kind_names[];

/* For NAME.pop, the length of NAME; else 0. */
size_t queue_name_length(const char *tap);

struct observer {
    const struct setup *setup;
    enum observer_role role;
    int64_t one;
    struct string_table tap_names;
    VECTOR(struct tap *) taps;
    VECTOR(struct watch *) watches;
    VECTOR(struct question *) own_questions; /* About queues and blocks */

    bool has_begun;
    int64_t frame_start, frame_end, frame_length;
    uint64_t events;
    byte_buffer messages; /* The caller sends and empties it */
};

void observer_init(struct observer *observer, const struct setup *setup, enum observer_role role);
void observer_deinit(struct observer *observer);

/* The tap of this name, which holds no quotation mark, tab or line end. */
struct tap *observer_declare(struct observer *observer, const char *name, enum tap_kind kind);

/* True if the monitor needs the event too. Time never goes back. */
bool observer_take(struct observer *observer, struct tap *tap, const int64_t *terms);
/* Events of this tap were lost, from `time` on. */
void observer_lose(struct observer *observer, struct tap *tap, int64_t time, const char *reason);
/* No event before `time` is still to come. */
void observer_advance(struct observer *observer, int64_t time);
/* Writes the last frame. */
void observer_finish(struct observer *observer, int64_t time);

struct series_key {
    enum subject subject;
    const char *name;
    unsigned part;
    bool is_level;
    unsigned extra_decimals;
};

/* Adds a `frame` line to the messages, unless the distribution is empty. */
void observer_put_series(struct observer *observer, struct series_key key,
                         const struct distribution *distribution, int64_t start, int64_t end);
