#include "objgrind/engine/pipeline.h"

#include "objgrind/base/parallel.h"
#include "objgrind/engine/preparation.h"

void pipeline_init(struct pipeline *pipeline, struct simulation *simulation, struct ledger *ledger,
                   struct chunk_releaser releaser)
{
    *pipeline = (struct pipeline){.simulation = simulation,
                                  .ledger = ledger,
                                  .releaser = releaser,
                                  .batches = sparse_alloc(ENGINE_CHUNKS * sizeof(struct batch)),
                                  .has_cores = usable_cores() > 1,
                                  .lock = PTHREAD_MUTEX_INITIALIZER,
                                  .changed = PTHREAD_COND_INITIALIZER};
}

void pipeline_deinit(struct pipeline *pipeline)
{
    pipeline_drain(pipeline);
    sparse_free(pipeline->batches, ENGINE_CHUNKS * sizeof(struct batch));
}

static unsigned backlog(const struct pipeline *pipeline)
{
    return pipeline->reached[0] - pipeline->reached[STAGE_COUNT];
}

/* Called with the lock held. */
static void run_stage(struct pipeline *pipeline, enum stage stage)
{
    unsigned next = pipeline->reached[stage + 1];
    pipeline->is_busy[stage] = true;
    pthread_mutex_unlock(&pipeline->lock);
    struct batch *batch = &pipeline->batches[next % ENGINE_CHUNKS];
    if (stage == STAGE_FIRST_LEVEL) {
        simulate_first_level(pipeline->simulation, batch);
    } else if (stage == STAGE_KEEP) {
        pipeline->releaser.keep(pipeline->releaser.context, &batch->chunk);
    } else if (stage == STAGE_LOWER_LEVELS) {
        simulate_lower_levels(pipeline->simulation, batch);
    } else {
        ledger_take(pipeline->ledger, &batch->chunk, batch->misses);
        pipeline->releaser.release(pipeline->releaser.context);
    }
    pthread_mutex_lock(&pipeline->lock);
    pipeline->is_busy[stage] = false;
    pipeline->reached[stage + 1]++;
    if (stage + 1 == STAGE_KEEP && !pipeline->releaser.keep)
        pipeline->reached[STAGE_KEEP + 1]++;
    pthread_cond_signal(&pipeline->changed);
}

/* Called with the lock held. An idle worker does now what the export would have to. */
static bool try_preparing(struct pipeline *pipeline)
{
    struct ledger *ledger = pipeline->ledger;
    if (backlog(pipeline) || !has_work_to_prepare(&ledger->code, &ledger->space.objects))
        return false;
    pipeline->is_busy[STAGE_LEDGER] = true;
    pthread_mutex_unlock(&pipeline->lock);
    prepare_next(&ledger->code, &ledger->space.objects);
    pthread_mutex_lock(&pipeline->lock);
    pipeline->is_busy[STAGE_LEDGER] = false;
    pthread_cond_signal(&pipeline->changed);
    return true;
}

/* How much a thread wants a stage with so many chunks waiting, above 0. */
typedef unsigned preference_function(enum stage stage, unsigned queue);

/*
 * The longest queue goes first, so that there is work for two whenever the feeder comes. It leans
 * to the caches, which keeps their tables and their misses on one core.
 */
static unsigned worker_preference(enum stage stage, unsigned queue)
{
    return queue + (stage == STAGE_LOWER_LEVELS ? 3 : stage == STAGE_FIRST_LEVEL ? 2 : 0);
}

/* The latest stage goes first, which frees the recorder soonest and leaves the caches alone. */
static unsigned feeder_preference(enum stage stage, unsigned queue)
{
    (void)queue;
    return 1 + stage;
}

static void step(struct pipeline *pipeline, preference_function *preference)
{
    enum stage best = STAGE_COUNT;
    unsigned highest = 0;
    for (enum stage stage = 0; stage < STAGE_COUNT; stage++) {
        unsigned queue = pipeline->reached[stage] - pipeline->reached[stage + 1];
        if (queue && !pipeline->is_busy[stage] && preference(stage, queue) > highest) {
            highest = preference(stage, queue);
            best = stage;
        }
    }
    if (highest)
        run_stage(pipeline, best);
    else if (!try_preparing(pipeline))
        pthread_cond_wait(&pipeline->changed, &pipeline->lock);
}

static void *work(void *argument)
{
    struct pipeline *pipeline = argument;
    pthread_mutex_lock(&pipeline->lock);
    while (!pipeline->stopping)
        step(pipeline, worker_preference);
    pthread_mutex_unlock(&pipeline->lock);
    return NULL;
}

void pipeline_feed(struct pipeline *pipeline, struct chunk chunk)
{
    if (!pipeline->running && pipeline->has_cores) {
        pipeline->running = pthread_create(&pipeline->worker, NULL, work, pipeline) == 0;
    }
    pthread_mutex_lock(&pipeline->lock);
    pipeline->batches[pipeline->reached[0]++ % ENGINE_CHUNKS].chunk = chunk;
    pthread_cond_signal(&pipeline->changed);
    while (backlog(pipeline) >= (pipeline->running ? ENGINE_CHUNKS : 1))
        step(pipeline, feeder_preference);
    pthread_mutex_unlock(&pipeline->lock);
}

void pipeline_drain(struct pipeline *pipeline)
{
    if (!pipeline->running)
        return;
    pthread_mutex_lock(&pipeline->lock);
    while (backlog(pipeline))
        step(pipeline, feeder_preference);
    pipeline->stopping = true;
    pthread_cond_signal(&pipeline->changed);
    pthread_mutex_unlock(&pipeline->lock);
    pthread_join(pipeline->worker, NULL);
    pipeline->running = pipeline->stopping = false;
}
