/* What a run is to watch. The monitor sends it to each agent, and it heads the frames file. */
#pragma once

#include "analyzers/monitor/expression.h"
#include "analyzers/monitor/message.h"
#include "objgrind/profile/events.h"

/* What a line of results is about. */
enum subject {
    SUBJECT_TAP,
    SUBJECT_RULE,
    SUBJECT_MEASURE,
    SUBJECT_BLOCK,  /* A measure of a block's states */
    SUBJECT_OBJECT, /* A memory object's simulated misses */
    SUBJECT_COUNT
};
extern const char *const subject_names[SUBJECT_COUNT + 1];

/* The parts of a tap's results. */
enum {
    TAP_VALUES,
    TAP_GAPS
};

enum clock_kind {
    CLOCK_NANOSECONDS,
    CLOCK_RECORDED, /* In the unit of a file */
    CLOCK_SIMULATED,
};

/* A rule or a measure. */
struct question {
    enum subject subject;
    const char *name, *text;
    struct expression expression;
};

struct setup {
    struct language language;
    enum clock_kind clock;
    int64_t frame;      /* The shortest */
    uint64_t bandwidth; /* Bytes of frames from one agent in 10^9 units of time; 0 is no limit */
    uint64_t memory;    /* For the events that one question waits on */
    bool is_all_global;
    VECTOR(struct question *) questions;
};

void setup_init(struct setup *setup);
/* The clock counts instructions, and the first SIMULATED_EVENTS events are terms, in order. */
#define SIMULATED_EVENTS (EVENT_DLCOH + 1)
void setup_simulate(struct setup *setup);
void setup_deinit(struct setup *setup);

/* Compiles a question, and refuses one that needs too much memory. `name` may be NULL. */
MUST_CHECK struct error *question_new(const struct setup *setup, enum subject subject,
                                      const char *name, const char *text,
                                      struct question **question);
void question_free(struct question *question);

MUST_CHECK struct error *setup_add_rule(struct setup *setup, const char *text);
/* "EXPRESSION" or "NAME: EXPRESSION". */
MUST_CHECK struct error *setup_add_measure(struct setup *setup, const char *text);
/* "FROM,TO": the time from one tap to the other, and the items between them. */
MUST_CHECK struct error *setup_add_latency(struct setup *setup, const char *taps);
/* A rule on each line, or `measure ...`, or `latency ...`; `#` begins a comment. */
MUST_CHECK struct error *setup_add_file(struct setup *setup, const char *path);

#define SETUP_END "begin"

/* From the greeting on. The caller adds the line SETUP_END. */
void setup_write(const struct setup *setup, byte_buffer *buffer);
/* Takes one of those lines, after the greeting. */
MUST_CHECK struct error *setup_read_line(struct setup *setup, char *line, bool *is_last);
