/* Keeps a cache's times within their window, and its line table within its budget. */
#pragma once

#include "objgrind/sim/cache.h"

/* Changes no order, and so no result. */
void cache_renumber(struct cache *cache);
