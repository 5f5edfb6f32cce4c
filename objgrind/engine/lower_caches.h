/* The L2s and last levels of a threaded run. Each is made when a core first needs it. */
#pragma once

#include "objgrind/engine/simulation.h"
#include "objgrind/sim/core_layout.h"

typedef VECTOR(struct cache) cache_list;

struct lower_caches {
    struct simulation *simulation;
    struct core_layout layout;
    cache_list second, last;
};

/* Takes over the simulation's, which become the first core's. */
void lower_caches_init(struct lower_caches *caches, struct simulation *simulation,
                       struct core_layout layout);
/* They may be used again afterwards, and are then empty. */
void lower_caches_deinit(struct lower_caches *caches);

/* Completes the outcomes of a list that cores_run has made. It is as `descend` wants it. */
void lower_caches_run(struct lower_caches *caches, uint32_t core, const uint64_t *words,
                      struct miss *misses);
