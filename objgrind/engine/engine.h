/* Turns the event stream into a profile. */
#pragma once

#include "objgrind/engine/options.h"
#include "objgrind/profile/profile.h"

struct engine;

/* `options` are finished, and outlive the engine. */
struct engine *engine_new(const struct engine_options *options);
void engine_free(struct engine *engine);

/* Takes whole records, which STREAM_READ_AHEAD readable words follow. */
void engine_feed(struct engine *engine, const uint64_t *words, size_t count);

/* Finishes all that was fed and leaves no thread running, so that the process may fork. */
void engine_settle(struct engine *engine);
/* Forgets the counts. Objects, stacks and the caches' contents stay. */
void engine_zero(struct engine *engine);

/* Fills a zeroed profile with the counts so far, but for what only the caller knows of the run. */
void engine_profile(struct engine *engine, struct profile *profile);
