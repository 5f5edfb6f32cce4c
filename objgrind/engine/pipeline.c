#include "objgrind/engine/pipeline.h"

#include <sched.h>

/* Each side is woken only when half the ring is its own, since a wake-up costs half a batch. */
enum {
    RING_BATCHES = 16
};

void pipeline_init(struct pipeline *pipeline, struct ledger *ledger)
{
    cpu_set_t allowed;
    bool one_core =
        sched_getaffinity(0, sizeof(allowed), &allowed) == 0 && CPU_COUNT(&allowed) == 1;
    *pipeline = (struct pipeline){.ledger = ledger,
                                  .capacity = one_core ? 1 : RING_BATCHES,
                                  .lock = PTHREAD_MUTEX_INITIALIZER,
                                  .changed = PTHREAD_COND_INITIALIZER};
    if (getenv("OG_SERIAL"))
        pipeline->capacity = 1; // TEMP
    pipeline->batches = sparse_alloc(pipeline->capacity * sizeof(struct batch));
}

void pipeline_deinit(struct pipeline *pipeline)
{
    pipeline_drain(pipeline);
    sparse_free(pipeline->batches, pipeline->capacity * sizeof(struct batch));
}

struct batch *pipeline_batch(struct pipeline *pipeline)
{
    return &pipeline->batches[pipeline->sent % pipeline->capacity];
}

static void *take_batches(void *argument)
{
    struct pipeline *pipeline = argument;
    pthread_mutex_lock(&pipeline->lock);
    while (pipeline->taken != pipeline->sent || !pipeline->stopping) {
        if (pipeline->taken == pipeline->sent) {
            pthread_cond_wait(&pipeline->changed, &pipeline->lock);
            continue;
        }
        pthread_mutex_unlock(&pipeline->lock);
        ledger_take(pipeline->ledger, &pipeline->batches[pipeline->taken % RING_BATCHES]);
        pthread_mutex_lock(&pipeline->lock);
        if (pipeline->sent - ++pipeline->taken == RING_BATCHES / 2)
            pthread_cond_signal(&pipeline->changed);
    }
    pthread_mutex_unlock(&pipeline->lock);
    return NULL;
}

void pipeline_send(struct pipeline *pipeline)
{
    if (!pipeline->running && pipeline->capacity > 1)
        pipeline->running = pthread_create(&pipeline->worker, NULL, take_batches, pipeline) == 0;
    if (!pipeline->running) {
        ledger_take(pipeline->ledger, pipeline_batch(pipeline));
        return;
    }
    pthread_mutex_lock(&pipeline->lock);
    if (++pipeline->sent - pipeline->taken == RING_BATCHES / 2)
        pthread_cond_signal(&pipeline->changed);
    while (pipeline->sent - pipeline->taken == RING_BATCHES)
        pthread_cond_wait(&pipeline->changed, &pipeline->lock);
    pthread_mutex_unlock(&pipeline->lock);
}

void pipeline_drain(struct pipeline *pipeline)
{
    if (!pipeline->running)
        return;
    pthread_mutex_lock(&pipeline->lock);
    pipeline->stopping = true;
    pthread_cond_signal(&pipeline->changed);
    pthread_mutex_unlock(&pipeline->lock);
    pthread_join(pipeline->worker, NULL);
    pipeline->running = pipeline->stopping = false;
}
