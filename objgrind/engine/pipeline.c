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

/*
 * The longest queue goes first, so that there is work for two whenever a second thread comes. Each
 * leans to a stage of its own, which keeps that stage's tables on one core.
 */
static void step(struct pipeline *pipeline, enum stage own)
{
    enum stage best = own;
    unsigned longest = 0;
    for (enum stage stage = 0; stage < STAGE_COUNT; stage++) {
        unsigned queue = pipeline->reached[stage] - pipeline->reached[stage + 1];
        bool is_own = (stage == STAGE_KEEP ? STAGE_LEDGER : stage) == own;
        unsigned leaning = stage == STAGE_LOWER_LEVELS ? 3 : is_own ? 2 : 0;
        if (queue && !pipeline->is_busy[stage] && queue + leaning > longest) {
            longest = queue + leaning;
            best = stage;
        }
    }
    if (longest)
        run_stage(pipeline, best);
    else if (!try_preparing(pipeline))
        pthread_cond_wait(&pipeline->changed, &pipeline->lock);
}

static void *work(void *argument)
{
    struct pipeline *pipeline = argument;
    pthread_mutex_lock(&pipeline->lock);
    while (!pipeline->stopping)
        step(pipeline, STAGE_FIRST_LEVEL);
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
        step(pipeline, STAGE_LEDGER);
    pthread_mutex_unlock(&pipeline->lock);
}

void pipeline_drain(struct pipeline *pipeline)
{
    if (!pipeline->running)
        return;
    pthread_mutex_lock(&pipeline->lock);
    while (backlog(pipeline))
        step(pipeline, STAGE_LEDGER);
    pipeline->stopping = true;
    pthread_cond_signal(&pipeline->changed);
    pthread_mutex_unlock(&pipeline->lock);
    pthread_join(pipeline->worker, NULL);
    pipeline->running = pipeline->stopping = false;
}
