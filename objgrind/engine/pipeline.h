/* Carries batches from the decoder to the ledger: on a thread of its own if there are cores. */
#pragma once

#include <pthread.h>

#include "objgrind/engine/ledger.h"

struct pipeline {
    struct ledger *ledger;
    struct batch *batches;
    unsigned capacity; /* 1 without a thread */

    pthread_t worker;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    bool running, stopping;
    unsigned sent, taken;
};

void pipeline_init(struct pipeline *pipeline, struct ledger *ledger);
void pipeline_deinit(struct pipeline *pipeline);

/* The batch to fill now. */
struct batch *pipeline_batch(struct pipeline *pipeline);
void pipeline_send(struct pipeline *pipeline);
/* Returns with every batch in the ledger and no thread running, so that fork is safe. */
void pipeline_drain(struct pipeline *pipeline);
