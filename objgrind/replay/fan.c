#include <pthread.h>
#include <semaphore.h>

#include "objgrind/base/memory.h"
#include "objgrind/replay/stage.h"

enum {
    FAN_CHUNKS = 16
};

struct blade {
    const struct fan *fan;
    struct stage *first;
    pthread_t thread;
    bool has_thread;
    sem_t filled, vacant;
};

struct fan {
    struct stage stage;
    struct blade *blades;
    size_t blade_count;
    unsigned fed;
    struct chunk chunks[FAN_CHUNKS]; /* One without words is the end */
    struct chunk_buffer ring[FAN_CHUNKS];
};

static void wait_for(sem_t *semaphore)
{
    while (sem_wait(semaphore) != 0) {
    }
}

/* False at the end. */
static bool pass_chunk(struct blade *blade, unsigned number)
{
    const struct chunk *chunk = &blade->fan->chunks[number % FAN_CHUNKS];
    bool goes_on = chunk->words;
    if (goes_on)
        stage_give(blade->first, chunk);
    else
        stages_finish(blade->first);
    sem_post(&blade->vacant);
    return goes_on;
}

static void *pass_chunks(void *argument)
{
    struct blade *blade = argument;
    unsigned passed = 0;
    do
        wait_for(&blade->filled);
    while (pass_chunk(blade, passed++));
    return NULL;
}

static struct chunk_buffer *fan_room(struct stage *stage)
{
    struct fan *self = (struct fan *)stage;
    return &self->ring[self->fed % FAN_CHUNKS];
}

static void fan_feed(struct stage *stage, struct chunk chunk)
{
    struct fan *self = (struct fan *)stage;
    self->chunks[self->fed % FAN_CHUNKS] = chunk;
    for (size_t i = 0; i < self->blade_count; i++) {
        if (self->blades[i].has_thread)
            sem_post(&self->blades[i].filled);
        else
            pass_chunk(&self->blades[i], self->fed);
    }
    self->fed++;
    for (size_t i = 0; i < self->blade_count; i++)
        wait_for(&self->blades[i].vacant);
}

static void fan_finish(struct stage *stage)
{
    struct fan *self = (struct fan *)stage;
    fan_feed(stage, (struct chunk){0});
    for (size_t i = 0; i < self->blade_count; i++) {
        if (self->blades[i].has_thread)
            pthread_join(self->blades[i].thread, NULL);
    }
}

static void fan_free(struct stage *stage)
{
    struct fan *self = (struct fan *)stage;
    for (size_t i = 0; i < self->blade_count; i++)
        stages_free(self->blades[i].first);
    free(self->blades);
    sparse_free(self, sizeof(*self));
}

struct stage *fan_stage_new(struct stage *const *chains, size_t count)
{
    struct fan *self = sparse_alloc(sizeof(*self));
    self->stage = (struct stage){fan_room, fan_feed, fan_finish, fan_free, NULL};
    self->blades = xcalloc(count, sizeof(*self->blades));
    self->blade_count = count;
    for (struct blade *blade = self->blades; blade < self->blades + count; blade++) {
        *blade = (struct blade){.fan = self, .first = *chains++};
        sem_init(&blade->filled, 0, 0);
        sem_init(&blade->vacant, 0, FAN_CHUNKS - 1);
        blade->has_thread = pthread_create(&blade->thread, NULL, pass_chunks, blade) == 0;
    }
    return &self->stage;
}
