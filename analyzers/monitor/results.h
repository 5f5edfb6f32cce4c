/* All that a run's messages add up to, in memory that does not grow with the run's length. */
#pragma once

#include "analyzers/monitor/distribution.h"
#include "analyzers/monitor/setup.h"
#include "objgrind/tap/rings.h"

/* The monitor's own observer, or the one that reads a file of events. Agents count from 1. */
#define MONITOR_SOURCE 0

struct stretch {
    int64_t start, end;
    struct moments moments;
};

struct result_series {
    bool is_level;
    double one; /* What its values are multiplied by */
    struct distribution total;
    VECTOR(struct stretch) stretches;
};

struct violation {
    int64_t index, time;
    int64_t values[MAX_OPERANDS];
};

struct answers {
    VECTOR(struct result_series) parts;
    uint64_t checked, violations;
    VECTOR(struct violation) earliest;
    const char *stop_reason;
};

struct result {
    enum subject subject;
    const char *name;
    unsigned shares, claims; /* Agents that saw some of its taps, and all of them */
    struct answers of_agents, of_monitor;
    enum tap_kind kind;
    uint64_t dropped;
};

struct monitoring_cost {
    uint64_t events, tap_time, cpu_time, frame_bytes, event_bytes;
};

struct results {
    const struct setup *setup;
    struct string_table keys;
    VECTOR(struct result *) list;
    bool has_begun, is_complete;
    int64_t start, end;
    unsigned agents, agents_lost;
    const char *loss_reason;
    int exit_status;
    struct monitoring_cost cost;
    uint64_t dropped;
    struct arena arena;
};

void results_deinit(struct results *results);
/* Lines of an unknown kind are skipped. */
MUST_CHECK struct error *results_take(struct results *results, uint64_t source, char *line);
/* NULL if nothing was said of it. */
struct result *results_find(const struct results *results, enum subject subject, const char *name);
/* Puts frames in order, and merges those that overlap. */
void series_align(struct result_series *series);

static inline struct answers *result_answers(struct result *result)
{
    bool is_local =
        result->claims || ((result->subject == SUBJECT_TAP || result->subject == SUBJECT_OBJECT) &&
                           !result->of_monitor.parts.count);
    return is_local ? &result->of_agents : &result->of_monitor;
}

/* An empty series if there is no such part. */
struct result_series *result_part(struct result *result, unsigned part);
