#include "objgrind/engine/weaver.h"

#include <pthread.h>

#include "objgrind/base/parallel.h"
#include "objgrind/engine/preparation.h"

enum {
    /* Chunks that wait for the weave or the ledger: a round and the least, up to the most. */
    LEAST_QUEUED = 16,
    MOST_QUEUED = 144,
    /* A thread is woken for so many chunks, since a wake-up costs a tenth of one. */
    WAKE_CHUNKS = 6,
    SLOTS = WEAVE_MOST_CHUNKS + MOST_QUEUED + 2,
};

struct worker {
    pthread_t thread;
    pthread_cond_t has_work;
    bool is_running, is_stopping;
};

struct weaver {
    struct weave *weave;
    struct ledger *ledger;
    bool has_cores;

    pthread_mutex_t lock;
    pthread_cond_t has_room;
    struct worker weaving, charging;
    size_t copied, fed, woven, charged; /* How many chunks have come so far */
    size_t most_queued;
    struct woven_chunk *chunks[SLOTS];
};

struct weaver *weaver_new(struct weave *weave, struct ledger *ledger)
{
    struct weaver *weaver = xcalloc(1, sizeof(*weaver));
    *weaver = (struct weaver){.weave = weave,
                              .ledger = ledger,
                              .has_cores = usable_cores() > 1,
                              .lock = PTHREAD_MUTEX_INITIALIZER,
                              .has_room = PTHREAD_COND_INITIALIZER,
                              .weaving.has_work = PTHREAD_COND_INITIALIZER,
                              .charging.has_work = PTHREAD_COND_INITIALIZER,
                              .most_queued = LEAST_QUEUED};
    return weaver;
}

void weaver_free(struct weaver *weaver)
{
    if (!weaver)
        return;
    weaver_pause(weaver);
    weave_free(weaver->weave);
    free(weaver);
}

static void charge(struct weaver *weaver, struct woven_chunk *woven)
{
    weave_finish(weaver->weave, woven);
    ledger_take(weaver->ledger, &woven->chunk, woven->first.misses.items);
    weave_release(weaver->weave, woven);
}

/* From here to weaver_feed, functions hold the lock, and let go of it while they work. */

#define UNLOCKED(weaver, work)                                                                     \
    do {                                                                                           \
        pthread_mutex_unlock(&(weaver)->lock);                                                     \
        work;                                                                                      \
        pthread_mutex_lock(&(weaver)->lock);                                                       \
    } while (0)

static size_t queued(const struct weaver *weaver)
{
    return weaver->copied - weaver->fed + weaver->woven - weaver->charged;
}

static void note_room(struct weaver *weaver)
{
    if (queued(weaver) + WAKE_CHUNKS <= weaver->most_queued)
        pthread_cond_signal(&weaver->has_room);
}

static void take_woven_chunks(struct weaver *weaver, bool flush)
{
    for (;;) {
        bool has_one;
        UNLOCKED(weaver, has_one = weave_next(weaver->weave, flush));
        if (!has_one)
            return;
        if (++weaver->woven - weaver->charged >= WAKE_CHUNKS)
            pthread_cond_signal(&weaver->charging.has_work);
    }
}

static bool weave_one(struct weaver *weaver)
{
    if (weaver->fed == weaver->copied) {
        pthread_cond_signal(&weaver->charging.has_work);
        return false;
    }
    struct woven_chunk *chunk = weaver->chunks[weaver->fed++ % SLOTS];
    weaver->most_queued = min(LEAST_QUEUED + weave_round_chunks(weaver->weave), MOST_QUEUED);
    note_room(weaver);
    UNLOCKED(weaver, weave_feed(weaver->weave, chunk));
    take_woven_chunks(weaver, false);
    return true;
}

static bool charge_one(struct weaver *weaver)
{
    if (weaver->charged == weaver->woven)
        return false;
    UNLOCKED(weaver, charge(weaver, weaver->chunks[weaver->charged % SLOTS]));
    weaver->charged++;
    note_room(weaver);
    return true;
}

/* While the recorder is the slowest, does now what the export would have to. */
static bool prepare_one(struct weaver *weaver)
{
    struct ledger *ledger = weaver->ledger;
    if (queued(weaver) || weaver->charging.is_stopping ||
        !has_work_to_prepare(&ledger->code, &ledger->space.objects))
        return false;
    UNLOCKED(weaver, prepare_next(&ledger->code, &ledger->space.objects));
    return true;
}

static bool charge_or_prepare(struct weaver *weaver)
{
    return charge_one(weaver) || prepare_one(weaver);
}

static void *work(struct weaver *weaver, struct worker *worker, bool (*step)(struct weaver *))
{
    pthread_mutex_lock(&weaver->lock);
    for (;;) {
        if (step(weaver))
            continue;
        if (worker->is_stopping)
            break;
        pthread_cond_wait(&worker->has_work, &weaver->lock);
    }
    pthread_mutex_unlock(&weaver->lock);
    return NULL;
}

static void *keep_weaving(void *weaver)
{
    return work(weaver, &((struct weaver *)weaver)->weaving, weave_one);
}

static void *keep_charging(void *weaver)
{
    return work(weaver, &((struct weaver *)weaver)->charging, charge_or_prepare);
}

/* False if the caller must do its work. */
static bool start(struct weaver *weaver, struct worker *worker, void *(*function)(void *))
{
    if (!worker->is_running && weaver->has_cores)
        worker->is_running = pthread_create(&worker->thread, NULL, function, weaver) == 0;
    return worker->is_running;
}

/* It first finishes its queue. */
static void stop(struct weaver *weaver, struct worker *worker)
{
    if (!worker->is_running)
        return;
    worker->is_stopping = true;
    pthread_cond_signal(&worker->has_work);
    UNLOCKED(weaver, pthread_join(worker->thread, NULL));
    worker->is_running = worker->is_stopping = false;
}

static void charge_the_rest(struct weaver *weaver)
{
    stop(weaver, &weaver->charging);
    while (charge_one(weaver)) {
    }
}

void weaver_feed(struct weaver *weaver, const struct chunk *chunk)
{
    struct woven_chunk *copy = weave_copy(weaver->weave, chunk);
    pthread_mutex_lock(&weaver->lock);
    weaver->chunks[weaver->copied++ % SLOTS] = copy;
    if (start(weaver, &weaver->charging, keep_charging) &&
        start(weaver, &weaver->weaving, keep_weaving)) {
        pthread_cond_signal(&weaver->weaving.has_work);
        while (queued(weaver) >= weaver->most_queued)
            pthread_cond_wait(&weaver->has_room, &weaver->lock);
    } else {
        weave_one(weaver);
        charge_the_rest(weaver);
    }
    pthread_mutex_unlock(&weaver->lock);
}

static void finish(struct weaver *weaver, bool flush)
{
    pthread_mutex_lock(&weaver->lock);
    stop(weaver, &weaver->weaving);
    if (flush)
        take_woven_chunks(weaver, true);
    charge_the_rest(weaver);
    pthread_mutex_unlock(&weaver->lock);
}

void weaver_pause(struct weaver *weaver)
{
    finish(weaver, false);
}

void weaver_flush(struct weaver *weaver)
{
    finish(weaver, true);
}
