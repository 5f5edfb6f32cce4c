/*
 * Simulates a run with several threads on several cores.
 *
 * Valgrind runs one thread at a time. The weave holds back a few turns of each, takes their words
 * through the caches in the order of an agenda, and gives the chunks out again in their own order,
 * with their misses. So whatever follows sees allocations and calls just as with one thread.
 */
#pragma once

#include "objgrind/engine/simulation.h"
#include "objgrind/sim/cores.h"

struct weave;

enum {
    WEAVE_MOST_CHUNKS = 320 /* It holds back no more */
};

/* Adjacent words of one thread, and what came of them. */
struct woven_piece {
    VECTOR(struct miss) misses;
    handover_list handovers;
    struct woven_chunk *chunk;
    struct woven_piece *next;
};

struct woven_chunk {
    struct chunk chunk;
    /* Once it is finished, this has all. The misses are as simulate_lower_levels leaves them. */
    struct woven_piece first;
    uint64_t serial; /* From 1 */

    /* The weave's own: */
    struct woven_chunk *next;
    struct miss_batch *batches; /* Up to its last, with those of later chunks between them */
    size_t unsimulated_words;
    struct woven_piece *last;
    uint32_t last_thread; /* NO_INDEX until it has words */
    VECTOR(uint64_t) records;
    _Alignas(64) uint64_t margin[CHUNK_MARGIN_WORDS];
    uint64_t words[CHUNK_MAX_WORDS + CHUNK_MARGIN_WORDS];
};

/* From the words of its `chunk`. */
static inline const struct woven_chunk *woven_chunk_of(const uint64_t *words)
{
    return (const void *)((const char *)words - offsetof(struct woven_chunk, words));
}

/* Whether a simulation must give way to a weave, from this chunk on. */
static inline bool chunk_needs_weave(const struct chunk *chunk,
                                     const struct engine_options *options)
{
    for (const struct record *record = NULL; (record = chunk_next_record(chunk, record));) {
        if (unlikely(record->kind == RECORD_THREAD_CREATE) && record->payload[0])
            return options->model != MODEL_CACHEGRIND && !options->threads_share_caches;
    }
    return false;
}

/* Takes over the simulation's caches, which become the first thread's. Both outlive the weave. */
struct weave *weave_new(struct simulation *simulation, const struct engine_options *options);
void weave_free(struct weave *weave);

/* One other thread may call this while the weave is at work. */
struct woven_chunk *weave_copy(struct weave *weave, const struct chunk *chunk);
/* Takes the copies in order, with the segments that they describe. */
void weave_feed(struct weave *weave, struct woven_chunk *copy);
/* The oldest chunk, or NULL if it should wait for more; with `flush`, only if there is none. */
struct woven_chunk *weave_next(struct weave *weave, bool flush);
/* Runs the lower levels for each that is given out, in order. One other thread may do so. */
void weave_finish(struct weave *weave, struct woven_chunk *chunk);
/* Call, on any thread, when done with one that has been finished. */
void weave_release(struct weave *weave, struct woven_chunk *chunk);

/* How many chunks the live threads fill with a turn each. The weave works in bursts of so many. */
size_t weave_round_chunks(const struct weave *weave);

/* Whether the page was in use before the weave began. Any thread may ask, once it has a miss there.
 */
bool weave_inherited_page(const struct weave *weave, uint64_t address);
