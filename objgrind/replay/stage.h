/*
 * A replay is a chain of stages. Each takes chunks, and either consumes them or passes them on,
 * changed, to the next. A chunk is built in its taker's own room, so a plain chain copies nothing.
 */
#pragma once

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

/* These two go through the whole chain. */
void stages_finish(struct stage *first);
void stages_free(struct stage *first);
