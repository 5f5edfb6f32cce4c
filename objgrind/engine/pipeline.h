/*
 * Takes each chunk through three stages: the first level, the lower levels, and the ledger. A
 * traced run has a fourth, which encodes it.
 *
 * Given two cores, a worker thread does them all, and the feeding thread helps whenever the worker
 * is a whole queue behind. That is just when the recorder waits and leaves its core idle.
 */
#pragma once

#include <pthread.h>

#include "objgrind/engine/engine.h"
#include "objgrind/engine/ledger.h"

enum stage {
    STAGE_FIRST_LEVEL,
    STAGE_KEEP, /* Only in a run that keeps a trace */
    STAGE_LOWER_LEVELS,
    STAGE_LEDGER,
    STAGE_COUNT
};

struct pipeline {
    struct simulation *simulation;
    struct ledger *ledger;
    struct chunk_releaser releaser;
    struct batch *batches; /* ENGINE_CHUNKS of them */
    bool has_cores;

    pthread_t worker;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    _Atomic unsigned changes;
    bool running, stopping, feeder_helps, is_busy[STAGE_COUNT];
    unsigned unreleased;               /* Chunks that are done, and left to the feeder */
    unsigned reached[STAGE_COUNT + 1]; /* How many batches have come to each stage, and the end */
};

void pipeline_init(struct pipeline *pipeline, struct simulation *simulation, struct ledger *ledger,
                   struct chunk_releaser releaser);
void pipeline_deinit(struct pipeline *pipeline);

void pipeline_feed(struct pipeline *pipeline, struct chunk chunk);
/* Returns with every chunk in the ledger and no thread running, so that fork is safe. */
void pipeline_drain(struct pipeline *pipeline);
