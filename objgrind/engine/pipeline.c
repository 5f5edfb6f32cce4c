#include "objgrind/engine/pipeline.h"

#include "objgrind/base/clock.h"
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
                                  .lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP,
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

/* This and all below that does not take the lock is called with it held. */
static void note_change(struct pipeline *pipeline)
{
    pipeline->changes++;
    pthread_cond_signal(&pipeline->changed);
}

/* Spins for about a stage's time, since waking this thread would slow the one that is behind. */
static bool changes_soon(struct pipeline *pipeline)
{
    const double most_seconds = 150e-6;
    unsigned seen = pipeline->changes;
    pthread_mutex_unlock(&pipeline->lock);
    double end = seconds_now() + most_seconds;
    while (pipeline->changes == seen && seconds_now() < end)
        _mm_pause();
    pthread_mutex_lock(&pipeline->lock);
    return pipeline->changes != seen;
}

static void release_chunk(struct pipeline *pipeline)
{
    pthread_mutex_unlock(&pipeline->lock);
    pipeline->releaser.release(pipeline->releaser.context);
    pthread_mutex_lock(&pipeline->lock);
}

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
    }
    pthread_mutex_lock(&pipeline->lock);
    if (stage == STAGE_LEDGER && pipeline->feeder_helps)
        pipeline->unreleased++;
    else if (stage == STAGE_LEDGER)
        release_chunk(pipeline);
    pipeline->is_busy[stage] = false;
    pipeline->reached[stage + 1]++;
    if (stage + 1 == STAGE_KEEP && !pipeline->releaser.keep)
        pipeline->reached[STAGE_KEEP + 1]++;
    note_change(pipeline);
}

/* An idle worker does now what the export would have to. */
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
    note_change(pipeline);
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

static bool try_stage(struct pipeline *pipeline, preference_function *preference)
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
    return highest;
}

/*
 * Meanwhile only the feeder releases chunks, and between stages. The recorder wakes on the core of
 * the thread that does, and must stop neither the worker nor a stage that the worker could take.
 */
static void help(struct pipeline *pipeline, unsigned most_backlog)
{
    pipeline->feeder_helps = true;
    while (backlog(pipeline) > most_backlog) {
        if (!try_stage(pipeline, feeder_preference) && !changes_soon(pipeline))
            pthread_cond_wait(&pipeline->changed, &pipeline->lock);
        for (; pipeline->unreleased; pipeline->unreleased--)
            release_chunk(pipeline);
    }
    pipeline->feeder_helps = false;
}

static void *work(void *argument)
{
    struct pipeline *pipeline = argument;
    pthread_mutex_lock(&pipeline->lock);
    while (!pipeline->stopping) {
        if (!try_stage(pipeline, worker_preference) && !try_preparing(pipeline))
            pthread_cond_wait(&pipeline->changed, &pipeline->lock);
    }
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
    note_change(pipeline);
    help(pipeline, pipeline->running ? ENGINE_CHUNKS - 1 : 0);
    pthread_mutex_unlock(&pipeline->lock);
}

void pipeline_drain(struct pipeline *pipeline)
{
    if (!pipeline->running)
        return;
    pthread_mutex_lock(&pipeline->lock);
    help(pipeline, 0);
    pipeline->stopping = true;
    note_change(pipeline);
    pthread_mutex_unlock(&pipeline->lock);
    pthread_join(pipeline->worker, NULL);
    pipeline->running = pipeline->stopping = false;
}
