/*
 * The run along the simulated clock, which counts instructions: the events so far at each tap,
 * and each object's misses in frames. The collector starts only if the options hold a timeline.
 */
#pragma once

#include "objgrind/base/index_map.h"
#include "objgrind/base/vector.h"
#include "objgrind/profile/events.h"
#include "objgrind/stream/records.h"

struct timeline_cell {
    uint32_t frame, object;
    uint32_t profile_object; /* In the profile that was last made */
    uint64_t misses[EVENT_LEVELS];
};

/* Its owner fills in the first three members, and may read the rest once the engine has settled. */
struct timeline {
    /* Called on the ledger's thread. */
    void (*take_tap)(void *context, const struct tap_record *tap, const struct costs *so_far);
    void *context;
    uint64_t frame_length; /* It doubles as the run grows */

    struct ledger *ledger;
    struct costs so_far;
    VECTOR(struct timeline_cell) cells;
    struct index_map cell_index;
};

/* The engine must be fed no more. */
void timeline_deinit(struct timeline *timeline);

extern const struct collector timeline_collector;
