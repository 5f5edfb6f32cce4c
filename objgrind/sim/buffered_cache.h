/*
 * A first-level data cache with fill buffers. A line that misses waits in one, and chooses its
 * victim only when it arrives, so the hits that the core makes meanwhile can save a line.
 */
#pragma once

#include "objgrind/sim/first_level.h"

enum {
    FILL_BUFFERS = 10,
    FILL_DELAY = 16, /* In data accesses: about as many as a core makes while L2 answers */
};

struct buffered_cache *buffered_cache_new(const struct cache_geometry *geometry);
void buffered_cache_free(struct buffered_cache *cache);

/*
 * Runs the data words among words[from] up to words[to]. Their misses replace those of data in
 * the list, whose new end it gives.
 */
struct miss *buffered_cache_run(struct buffered_cache *cache, const uint64_t *words, size_t from,
                                size_t to, struct miss *misses, const struct miss *end);
/* As first_level_invalidate. */
bool buffered_cache_invalidate(struct buffered_cache *cache, uint64_t address);
