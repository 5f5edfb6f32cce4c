/* How a walk with a constant stride falls on a cache's sets. */
#pragma once

#include "objgrind/profile/profile.h"

/* 0 if the cache is NULL, or its shape unknown. */
uint64_t cache_sets(const struct profile_cache *cache);
/* Those that it ever uses. */
uint64_t sets_reached(const struct profile_cache *cache, uint64_t stride);
/* Those that it keeps to at a time, which are fewer if the stride is near a power of two. */
uint32_t sets_walked(const struct profile_cache *cache, uint64_t stride);
