#include <pthread.h>
#include <semaphore.h>

#include "objgrind/base/memory.h"
#include "objgrind/replay/stage.h"

enum {
    HANDOFF_CHUNKS = 8
};

struct handoff {
    struct stage stage;
    pthread_t thread;
    sem_t filled, vacant;
    unsigned fed;
    struct chunk chunks[HANDOFF_CHUNKS]; /* One without words ends the thread */
    struct chunk_buffer ring[HANDOFF_CHUNKS];
};

static void wait_for(sem_t *semaphore)
{
    while (sem_wait(semaphore) != 0) {
    }
}

static void *pass_chunks(void *argument)
{
    struct handoff *self = argument;
    for (unsigned passed = 0;; passed++) {
        wait_for(&self->filled);
        const struct chunk *chunk = &self->chunks[passed % HANDOFF_CHUNKS];
        if (!chunk->words)
            return NULL;
        stage_give(self->stage.next, chunk);
        sem_post(&self->vacant);
    }
}

static struct chunk_buffer *handoff_room(struct stage *stage)
{
    struct handoff *self = (struct handoff *)stage;
    return &self->ring[self->fed % HANDOFF_CHUNKS];
}

static void handoff_feed(struct stage *stage, struct chunk chunk)
{
    struct handoff *self = (struct handoff *)stage;
    self->chunks[self->fed++ % HANDOFF_CHUNKS] = chunk;
    sem_post(&self->filled);
    wait_for(&self->vacant);
}

static void handoff_finish(struct stage *stage)
{
    handoff_feed(stage, (struct chunk){0});
    pthread_join(((struct handoff *)stage)->thread, NULL);
}

static void handoff_free(struct stage *stage)
{
    sparse_free(stage, sizeof(struct handoff));
}

struct stage *handoff_stage_new(struct stage *next)
{
    struct handoff *self = sparse_alloc(sizeof(*self));
    self->stage = (struct stage){handoff_room, handoff_feed, handoff_finish, handoff_free, next};
    sem_init(&self->filled, 0, 0);
    sem_init(&self->vacant, 0, HANDOFF_CHUNKS - 1);
    if (pthread_create(&self->thread, NULL, pass_chunks, self) == 0)
        return &self->stage;
    handoff_free(&self->stage);
    return next;
}
