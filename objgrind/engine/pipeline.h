/*
 * Takes each chunk through three stages: the first level, the lower levels, and the ledger.
 *
 * Given two cores, the feeding thread does the first and a worker the last. The middle one, which
 * is all or nothing according to the program, goes to whichever of them is ahead.
 */
#pragma once

#include <pthread.h>

#include "objgrind/engine/engine.h"
#include "objgrind/engine/ledger.h"

struct pipeline {
    struct simulation *simulation;
    struct ledger *ledger;
    struct chunk_releaser releaser;
    struct batch *batches; /* ENGINE_CHUNKS of them */
    bool has_cores;

    pthread_t worker;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    bool running, stopping, lower_is_busy;
    unsigned fed, lowered, finished; /* The batches that have left each stage */
};

void pipeline_init(struct pipeline *pipeline, struct simulation *simulation, struct ledger *ledger,
                   struct chunk_releaser releaser);
void pipeline_deinit(struct pipeline *pipeline);

void pipeline_feed(struct pipeline *pipeline, struct chunk chunk);
/* Returns with every chunk in the ledger and no thread running, so that fork is safe. */
void pipeline_drain(struct pipeline *pipeline);
