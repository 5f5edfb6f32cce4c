/*
 * A replay is a chain of stages. Each takes chunks, and either consumes them or passes them on,
 * changed, to the next. A chunk is built in its taker's own room, so a plain chain copies nothing.
 */
#pragma once

#include <stddef.h>

#include "objgrind/stream/records.h"

/* The first member of each kind of stage. */
struct stage {
    /* Where the next chunk is to be built. It is the same until that chunk is fed. */
    struct chunk_buffer *(*room)(struct stage *stage);
    /* The chunk lies in that room. The stage may change it. */
    void (*feed)(struct stage *stage, struct chunk chunk);
    /* After the last chunk; passes on whatever it has held back. May be NULL. */
    void (*finish)(struct stage *stage);
    /* Not the stages after it. May be NULL. */
    void (*free)(struct stage *stage);
    struct stage *next; /* NULL in the last */
};

/* The `room` of a stage that changes chunks in place, or only looks, and then passes them on. */
static inline struct chunk_buffer *stage_next_room(struct stage *stage)
{
    return stage->next->room(stage->next);
}

static inline void stage_pass(struct stage *stage, struct chunk chunk)
{
    stage->next->feed(stage->next, chunk);
}

/* Gives the stage a copy of a chunk that lies elsewhere. */
void stage_give(struct stage *stage, const struct chunk *chunk);

/* For a stage that makes chunks of its own: builds them in the room of `to`. Zero the rest. */
struct chunk_builder {
    struct stage *to;
    struct chunk_buffer *room;
    uint32_t word_count, record_words;
};

/* Makes room for so many words, which the caller fills. A run must not be split between calls. */
uint64_t *builder_add_words(struct chunk_builder *builder, size_t count);
void builder_copy_words(struct chunk_builder *builder, const uint64_t *words, size_t count);
void builder_add_record(struct chunk_builder *builder, const struct record *record);
void builder_flush(struct chunk_builder *builder);

struct relay;
/* It may change the words. */
typedef void relay_words(struct relay *relay, uint64_t *words, size_t count);
typedef void relay_record(struct relay *relay, const struct record *record);

/* The first member of a stage that reads chunks in order, and builds others. Records pass on. */
struct relay {
    struct stage stage; /* Its `finish` flushes the output, and its `free` is free() */
    struct chunk_builder output;
    relay_words *words;
    relay_record *record;
    struct chunk_buffer input;
};

/* Allocates `bytes`, zeroed but for the relay at their start. */
void *relay_new(size_t bytes, relay_words *words, relay_record *record, struct stage *next);

/* A last stage that gives each chunk to several chains, each on a thread. It owns the chains. */
struct stage *fan_stage_new(struct stage *const *chains, size_t count);

/* These two go through the whole chain. */
void stages_finish(struct stage *first);
void stages_free(struct stage *first);
