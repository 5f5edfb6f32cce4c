/*
 * A collector measures one finer concern beside the ledger, on its thread, and adds its own
 * tables to the profile. Any member but `start` may be NULL.
 */
#pragma once

#include "objgrind/engine/catalogue.h"
#include "objgrind/engine/simulation.h"

struct ledger;

/* Whole runs of one thread, during which no object comes or goes. */
struct observed_runs {
    const uint64_t *words; /* The chunk's */
    size_t from, to;
    const struct miss *misses, *misses_end;
    bool collecting; /* If not, the caches saw these runs, but they are not to be counted */
    uint64_t weight; /* Of all of them: see code.h */
};

struct collector {
    /* Gives the state that the others get, or NULL if these options do not want it. */
    void *(*start)(struct ledger *ledger, const struct engine_options *options);
    void (*observe)(void *state, const struct observed_runs *runs);
    /* After the ledger has applied it. */
    void (*record)(void *state, const struct record *record);
    void (*zero)(void *state);
    /* May be called many times in a run. */
    void (*export)(void *state, struct catalogue *catalogue);
    void (*free)(void *state);
};

typedef VECTOR(struct started_collector {
    const struct collector *collector;
    void *state;
}) collector_list;

collector_list collectors_start(struct ledger *ledger, const struct engine_options *options);

#define collectors_call(list, member, ...)                                                         \
    do {                                                                                           \
        vector_for_each (started_, list) {                                                         \
            if (started_->collector->member)                                                       \
                started_->collector->member(started_->state, ##__VA_ARGS__);                       \
        }                                                                                          \
    } while (0)
