/*
 * Runs a trace through stages. For its profile:
 *
 *     struct stage *engine = engine_stage_new(&replay->options);
 *     struct error *error = replay_run(replay, engine);     (or a chain that ends in `engine`)
 *     replay_profile(replay, engine, &profile);
 *     stages_free(engine);
 */
#pragma once

#include "objgrind/engine/engine.h"
#include "objgrind/replay/stage.h"
#include "objgrind/stream/trace_reader.h"

/* It must not move once it is open. */
struct replay {
    struct trace trace;
    struct engine_options options;          /* Those of the run, but for what was asked otherwise */
    void (*on_progress)(double share_done); /* Or NULL. Each pass ends with 1 */
};

/* Fills a zeroed replay. `options` are as a run takes them, and outlive it. */
MUST_CHECK struct error *replay_open(struct replay *replay, const char *path,
                                     const char *const *options, size_t option_count);
/* Safe on a zeroed one. */
void replay_close(struct replay *replay);

/* Feeds the whole trace to a chain, and finishes it. Several threads may do so at once. */
MUST_CHECK struct error *replay_run(const struct replay *replay, struct stage *first);

/* The last stage of a chain: a whole engine. `options` outlive it. */
struct stage *engine_stage_new(const struct engine_options *options);
struct engine *engine_of_stage(struct stage *stage);
/* Fills a zeroed profile from an engine's stage, as the live run would have. */
void replay_profile(const struct replay *replay, struct stage *engine, struct profile *profile);
