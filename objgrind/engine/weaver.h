/*
 * Runs a weave on a thread of its own, and feeds the pipeline with what comes out. The weave is
 * half of a threaded run's work, so the thread that takes chunks in only copies them.
 */
#pragma once

#include "objgrind/engine/pipeline.h"
#include "objgrind/engine/weave.h"

enum {
    WEAVER_CHUNKS = 24
};

/* Zeroed, but for the first two. */
struct weaver {
    struct weave *weave;
    struct pipeline *pipeline;

    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    bool running, stopping;
    size_t given, taken;
    struct woven_chunk *queue[WEAVER_CHUNKS];
};

/* The chunk may be reused on return. */
void weaver_feed(struct weaver *weaver, const struct chunk *chunk);
/* Returns with every chunk in the weave, and its thread ended. */
void weaver_pause(struct weaver *weaver);
/* The same, and then the weave holds nothing back. */
void weaver_flush(struct weaver *weaver);
