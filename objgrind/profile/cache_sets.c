#include "objgrind/profile/cache_sets.h"

uint64_t cache_sets(const struct profile_cache *cache)
{
    return cache && cache->ways && cache->line ? cache->bytes / cache->line / cache->ways : 0;
}

uint64_t sets_reached(const struct profile_cache *cache, uint64_t stride)
{
    uint64_t way = cache_sets(cache) * cache->line;
    return way ? way / max(greatest_common_divisor(way, stride), cache->line) : 0;
}

uint32_t sets_walked(const struct profile_cache *cache, uint64_t stride)
{
    uint64_t sets = cache_sets(cache), reached = 0;
    AUTO_FREE bool *seen = xcalloc(sets, sizeof(*seen));
    for (uint64_t step = 0; step < sets; step++) {
        bool *set = &seen[step * stride / cache->line % sets];
        reached += !*set;
        *set = true;
    }
    return reached;
}
