/* Runs chunks through the caches, in two stages that can be on different threads. */
#pragma once

#include "objgrind/engine/options.h"
#include "objgrind/engine/segment_store.h"
#include "objgrind/sim/cache.h"
#include "objgrind/sim/first_level.h"

enum {
    MISS_LOOKAHEAD = 48 /* How far ahead their words are prefetched */
};

/* A chunk and its misses. After the second stage, a fetch's `part` is its instruction. */
struct batch {
    struct chunk chunk;
    uint32_t miss_count;
    struct miss misses[MAX_MISSES_PER_WORD * CHUNK_MAX_WORDS + 1 + MISS_LOOKAHEAD];
};

/* The word of the entry that ends a list of misses. */
enum {
    NO_WORD = UINT16_MAX
};

struct simulation {
    const struct machine *machine;
    struct segment_store *segments;

    bool simulating;
    struct first_level *first_level;

    _Alignas(64) struct cache lower[OUTCOME_LEVELS - 1];
    _Alignas(64) struct descent descent;
    bool lower_simulating;
};

void simulation_init(struct simulation *simulation, const struct engine_options *options,
                     struct segment_store *segments);
void simulation_deinit(struct simulation *simulation);

/* Also takes in the segments that the chunk describes. */
void simulate_first_level(struct simulation *simulation, struct batch *batch);
void simulate_lower_levels(struct simulation *simulation, struct batch *batch);

/* Where a list of misses comes from, and the caches below it. One with no tags is absent. */
struct descent_route {
    const uint64_t *words;
    const struct miss *first_miss;
    struct cache *levels[OUTCOME_LEVELS - 1];
};

/*
 * Takes down as many of the misses before `end_word` as fit, and gives the first that did not. The
 * list has its closing entry, and room for MISS_LOOKAHEAD more.
 */
struct miss *descend(struct simulation *simulation, const struct descent_route *route,
                     struct miss *misses, size_t end_word);
