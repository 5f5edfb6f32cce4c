/* Turns the event stream into a profile. */
#pragma once

#include "objgrind/engine/options.h"
#include "objgrind/profile/profile.h"
#include "objgrind/stream/link.h"

struct engine;

/* Called, on any thread, each time that the engine has finished with the oldest chunk. */
struct chunk_releaser {
    void (*release)(void *context);
    void *context;
    /* May be NULL. Is shown each chunk before that, in order, as a stage of the pipeline. */
    void (*keep)(void *context, const struct chunk *chunk);
};

/* `options` are finished, and outlive the engine. */
struct engine *engine_new(const struct engine_options *options, struct chunk_releaser releaser);
void engine_free(struct engine *engine);

/* On return, the engine holds fewer than ENGINE_CHUNKS chunks. With so many, a recorder waits. */
enum {
    ENGINE_CHUNKS = RING_CHUNKS - RING_GROUP + 1
};
void engine_feed(struct engine *engine, struct chunk chunk);

/* Leaves no thread running, so that the process may fork. It changes no count. */
void engine_pause(struct engine *engine);
/* Also finishes all that was fed, even what waits to be interleaved with more. */
void engine_settle(struct engine *engine);
/* Forgets the counts. Objects, stacks and the caches' contents stay. */
void engine_zero(struct engine *engine);

/* Fills a zeroed profile with the counts so far, but for what only the caller knows of the run. */
void engine_profile(struct engine *engine, struct profile *profile);
/* Settles the engine, and gives what it knows until it is next fed. */
struct ledger *engine_ledger(struct engine *engine);
