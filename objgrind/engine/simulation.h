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

    bool is_woven; /* A weave has the caches, and every chunk comes from it with its misses */
    bool simulating;
    struct first_level *first_level;

    _Alignas(64) struct cache lower[OUTCOME_LEVELS - 1];
    struct descent descent;
    bool lower_simulating;
};

void simulation_init(struct simulation *simulation, const struct engine_options *options,
                     struct segment_store *segments);
void simulation_deinit(struct simulation *simulation);

/* Also takes in the segments that the chunk describes. */
void simulate_first_level(struct simulation *simulation, struct batch *batch);
void simulate_lower_levels(struct simulation *simulation, struct batch *batch);

/*
 * For misses that a descent has been filled with: turns the fetches into accesses, and lists those
 * that go on. The misses from `first` on are this thread's.
 */
void blame_instructions(const struct simulation *simulation, struct descent *descent,
                        const struct miss *first, struct miss *misses, size_t count);
