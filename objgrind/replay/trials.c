/* Each core decodes the trace once, and gives every chunk to its share of the trials. */
#include <pthread.h>
#include <sched.h>

#include "objgrind/replay/candidate.h"
#include "objgrind/replay/counter.h"

struct chain {
    struct trial *trial;
    struct stage *first, *counter;
    struct stage *own; /* The last that a candidate has made */
};

struct worker {
    struct stage stage;
    const struct survey *survey;
    VECTOR(struct chain) chains;
    pthread_t thread;
    bool has_thread;
    struct error *error;
};

static struct chain chain_new(const struct survey *survey, struct trial *trial,
                              bool has_two_threads)
{
    struct chain chain = {.trial = trial, .counter = counter_stage_new(survey)};
    chain.first = has_two_threads ? handoff_stage_new(chain.counter) : chain.counter;
    AUTO_FREE layout_changes changes = {0};
    vector_for_each (member, &trial->members) {
        vector_for_each (change, &(*member)->layout)
            vector_push(&changes, *change);
    }
    if (changes.count)
        chain.first = layout_stage_new(survey, &changes, chain.first);
    for (int moves_fields = true; moves_fields >= 0; moves_fields--) {
        vector_for_each (member, &trial->members) {
            if ((*member)->make_stage && (*member)->moves_fields == moves_fields)
                chain.first = chain.own = (*member)->make_stage(*member, survey, chain.first);
        }
    }
    return chain;
}

static void chain_end(const struct survey *survey, const struct chain *chain)
{
    struct trial *trial = chain->trial;
    stages_finish(chain->first);
    trial->totals = counter_totals(chain->counter);
    struct candidate *alone = trial->members.count == 1 ? trial->members.items[0] : NULL;
    trial->is_withdrawn = alone && alone->conclude && !alone->conclude(alone, survey, chain->own);
    stages_free(chain->first);
}

/* The first chain lends its room, and so is fed last. */
static struct chunk_buffer *worker_room(struct stage *stage)
{
    struct stage *first = ((struct worker *)stage)->chains.items[0].first;
    return first->room(first);
}

static void worker_feed(struct stage *stage, struct chunk chunk)
{
    struct worker *worker = (struct worker *)stage;
    struct chain *chains = worker->chains.items;
    for (size_t i = 1; i < worker->chains.count; i++)
        stage_give(chains[i].first, &chunk);
    chains[0].first->feed(chains[0].first, chunk);
}

static void *work(void *argument)
{
    struct worker *worker = argument;
    worker->stage = (struct stage){.room = worker_room, .feed = worker_feed};
    struct stage *first = counting_gate_new(worker->survey, &worker->stage);
    worker->error = replay_run(worker->survey->replay, first);
    stages_free(first);
    vector_for_each (chain, &worker->chains)
        chain_end(worker->survey, chain);
    vector_free(&worker->chains);
    return NULL;
}

struct error *trials_run(const struct survey *survey, struct trial *trials, size_t count)
{
    cpu_set_t allowed;
    size_t cores = sched_getaffinity(0, sizeof(allowed), &allowed) ? 1 : CPU_COUNT(&allowed);
    AUTO_VECTOR(struct worker, workers);
    vector_resize(&workers, min(cores, count));
    for (size_t i = 0; i < count; i++)
        vector_push(&workers.items[i % cores].chains,
                    chain_new(survey, &trials[i], cores > 1 && count <= cores));
    vector_for_each (worker, &workers) {
        worker->survey = survey;
        worker->has_thread = worker < vector_last(&workers) &&
                             pthread_create(&worker->thread, NULL, work, worker) == 0;
        if (!worker->has_thread)
            work(worker);
    }
    struct error *error = NULL;
    vector_for_each (worker, &workers) {
        if (worker->has_thread)
            pthread_join(worker->thread, NULL);
        if (worker->error) {
            error_free(error);
            error = worker->error;
        }
    }
    return error;
}
