/* Keeps a live run as a trace: its stream, and all else that a replay needs to equal it. */
#pragma once

#include "objgrind/engine/archive.h"
#include "objgrind/engine/engine.h"

/* A zeroed one records nothing. */
struct recording {
    struct trace_writer *writer;
    struct index_map archived;
    /* A child that is forked only to exec gets no trace, which would repeat all its parent's. */
    bool may_exec;
};

/* `arguments` are the run's options, up to "--" or NULL, and `options` what came of them. */
MUST_CHECK struct error *recording_init(struct recording *recording, const char *path,
                                        const char *command, char **arguments,
                                        const struct engine_options *options);
void recording_deinit(struct recording *recording);

/* Call in a forked child. */
void recording_follow_fork(struct recording *recording);
/* Call after engine_profile, which reads the files that are to be kept. */
MUST_CHECK struct error *recording_finish(struct recording *recording, struct engine *engine,
                                          const char *path, uint64_t pid, bool complete);
