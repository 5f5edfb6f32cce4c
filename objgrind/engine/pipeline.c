#include "objgrind/engine/pipeline.h"

#include <sched.h>

/* The worker is woken for a few batches at a time, and helped when it is well behind. */
enum {
    WAKING_BACKLOG = 3,
    HELPING_BACKLOG = 6
};

void pipeline_init(struct pipeline *pipeline, struct simulation *simulation, struct ledger *ledger,
                   struct chunk_releaser releaser)
{
    cpu_set_t allowed;
    *pipeline = (struct pipeline){.simulation = simulation,
                                  .ledger = ledger,
                                  .releaser = releaser,
                                  .batches = sparse_alloc(ENGINE_CHUNKS * sizeof(struct batch)),
                                  .has_cores = sched_getaffinity(0, sizeof(allowed), &allowed) ||
                                               CPU_COUNT(&allowed) > 1,
                                  .lock = PTHREAD_MUTEX_INITIALIZER,
                                  .changed = PTHREAD_COND_INITIALIZER};
    if (getenv("OG_SERIAL"))
        pipeline->has_cores = false; // TEMP
}

void pipeline_deinit(struct pipeline *pipeline)
{
    pipeline_drain(pipeline);
    sparse_free(pipeline->batches, ENGINE_CHUNKS * sizeof(struct batch));
}

/* These two are called with the lock held, and say whether they had anything to do. */
static bool lower_next(struct pipeline *pipeline)
{
    if (pipeline->lower_is_busy || pipeline->lowered == pipeline->fed)
        return false;
    pipeline->lower_is_busy = true;
    pthread_mutex_unlock(&pipeline->lock);
    simulate_lower_levels(pipeline->simulation,
                          &pipeline->batches[pipeline->lowered % ENGINE_CHUNKS]);
    pthread_mutex_lock(&pipeline->lock);
    pipeline->lower_is_busy = false;
    pipeline->lowered++;
    return true;
}

static bool finish_next(struct pipeline *pipeline)
{
    if (pipeline->finished == pipeline->lowered)
        return false;
    pthread_mutex_unlock(&pipeline->lock);
    ledger_take(pipeline->ledger, &pipeline->batches[pipeline->finished % ENGINE_CHUNKS]);
    pipeline->releaser.release(pipeline->releaser.context);
    pthread_mutex_lock(&pipeline->lock);
    pipeline->finished++;
    return true;
}

static void *work(void *argument)
{
    struct pipeline *pipeline = argument;
    pthread_mutex_lock(&pipeline->lock);
    while (!pipeline->stopping || pipeline->finished != pipeline->fed) {
        if (finish_next(pipeline) || lower_next(pipeline))
            pthread_cond_signal(&pipeline->changed);
        else
            pthread_cond_wait(&pipeline->changed, &pipeline->lock);
    }
    pthread_mutex_unlock(&pipeline->lock);
    return NULL;
}

void pipeline_feed(struct pipeline *pipeline, struct chunk chunk)
{
    struct batch *batch = &pipeline->batches[pipeline->fed % ENGINE_CHUNKS];
    batch->chunk = chunk;
    if (getenv("OG_SKIP")) {
        static volatile uint64_t x;
        if (*getenv("OG_SKIP") == '2')
            for (size_t i = 0; i < chunk.word_count; i += 8)
                x += chunk.words[i];
        pipeline->releaser.release(pipeline->releaser.context);
        return;
    } // TEMP
    simulate_first_level(pipeline->simulation, batch);
    if (!pipeline->running && pipeline->has_cores)
        pipeline->running = pthread_create(&pipeline->worker, NULL, work, pipeline) == 0;
    pthread_mutex_lock(&pipeline->lock);
    pipeline->fed++;
    if (!pipeline->running) {
        lower_next(pipeline);
        finish_next(pipeline);
    }
    if (pipeline->fed - pipeline->finished >= WAKING_BACKLOG)
        pthread_cond_signal(&pipeline->changed);
    while (pipeline->fed - pipeline->finished >= HELPING_BACKLOG && lower_next(pipeline))
        pthread_cond_signal(&pipeline->changed);
    while (pipeline->fed - pipeline->finished == ENGINE_CHUNKS)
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
