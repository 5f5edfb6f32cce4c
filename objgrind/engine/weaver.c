#include "objgrind/engine/weaver.h"

static void pass_on(struct weaver *weaver, bool flush)
{
    for (const struct woven_chunk *woven; (woven = weave_next(weaver->weave, flush));)
        pipeline_feed(weaver->pipeline, woven->chunk);
}

static void take_in(struct weaver *weaver, struct woven_chunk *copy)
{
    weave_feed(weaver->weave, copy);
    pass_on(weaver, false);
}

static void *work(void *argument)
{
    struct weaver *weaver = argument;
    pthread_mutex_lock(&weaver->lock);
    while (weaver->taken < weaver->given || !weaver->stopping) {
        if (weaver->taken == weaver->given) {
            pthread_cond_wait(&weaver->changed, &weaver->lock);
            continue;
        }
        struct woven_chunk *copy = weaver->queue[weaver->taken++ % WEAVER_CHUNKS];
        /* The feeder wakes only when it has plenty to do. */
        if (weaver->given - weaver->taken == WEAVER_CHUNKS / 2)
            pthread_cond_signal(&weaver->changed);
        pthread_mutex_unlock(&weaver->lock);
        take_in(weaver, copy);
        pthread_mutex_lock(&weaver->lock);
    }
    pthread_mutex_unlock(&weaver->lock);
    return NULL;
}

void weaver_feed(struct weaver *weaver, const struct chunk *chunk)
{
    struct woven_chunk *copy = weave_copy(weaver->weave, chunk);
    if (!weaver->running && weaver->pipeline->has_cores)
        weaver->running = pthread_create(&weaver->thread, NULL, work, weaver) == 0;
    if (!weaver->running) {
        take_in(weaver, copy);
        return;
    }
    pthread_mutex_lock(&weaver->lock);
    while (weaver->given - weaver->taken == WEAVER_CHUNKS)
        pthread_cond_wait(&weaver->changed, &weaver->lock);
    weaver->queue[weaver->given++ % WEAVER_CHUNKS] = copy;
    pthread_cond_signal(&weaver->changed);
    pthread_mutex_unlock(&weaver->lock);
}

void weaver_pause(struct weaver *weaver)
{
    if (!weaver->running)
        return;
    pthread_mutex_lock(&weaver->lock);
    weaver->stopping = true;
    pthread_cond_signal(&weaver->changed);
    pthread_mutex_unlock(&weaver->lock);
    pthread_join(weaver->thread, NULL);
    weaver->running = weaver->stopping = false;
}

void weaver_flush(struct weaver *weaver)
{
    weaver_pause(weaver);
    if (weaver->weave)
        pass_on(weaver, true);
}
