#include "objgrind/engine/plain_cache.h"

#include <string.h>

#include "objgrind/base/memory.h"

static size_t storage_bytes(const struct plain_cache *cache)
{
    return (size_t)cache->sets * cache->ways * (2 * sizeof(uint64_t) + sizeof(struct plain_way));
}

void plain_cache_init(struct plain_cache *cache, const struct cache_geometry *geometry)
{
    *cache = (struct plain_cache){0};
    if (!geometry->bytes)
        return;
    cache->sets = cache_geometry_sets(geometry);
    cache->ways = geometry->ways;
    cache->shift = __builtin_ctz(geometry->line);
    size_t slots = (size_t)cache->sets * cache->ways;
    cache->lines = sparse_alloc(storage_bytes(cache));
    cache->stamps = cache->lines + slots;
    cache->contents = (struct plain_way *)(cache->stamps + slots);
}

void plain_cache_empty(struct plain_cache *cache)
{
    cache->emptied = cache->now;
    index_map_deinit(&cache->evictors[0]);
    index_map_deinit(&cache->evictors[1]);
}

void plain_cache_deinit(struct plain_cache *cache)
{
    plain_cache_empty(cache);
    if (cache->sets)
        sparse_free(cache->lines, storage_bytes(cache));
}

static void note_evictor(struct plain_cache *cache, uint64_t line, uint32_t object)
{
    /* Once twice the cache's lines have left after a line, its next miss is no conflict. */
    if (cache->evictors[0].count >= 2 * (size_t)cache->sets * cache->ways) {
        struct index_map oldest = cache->evictors[1];
        cache->evictors[1] = cache->evictors[0];
        cache->evictors[0] = (struct index_map){oldest.slots, 0, oldest.capacity};
        if (oldest.slots)
            memset(oldest.slots, 0, oldest.capacity * sizeof(*oldest.slots));
    }
    index_map_put(&cache->evictors[0], line, object);
}

struct plain_way *plain_cache_search(struct plain_cache *cache, uint64_t line, uint32_t object,
                                     bool *was_absent)
{
    size_t first = (size_t)plain_cache_set(cache, line) * cache->ways, slot = first;
    /* Neither search leaves early: a mispredicted branch costs more than the other ways. */
    for (size_t way = first; way < first + cache->ways; way++)
        slot = cache->lines[way] == line ? way : slot;
    *was_absent = cache->lines[slot] != line || cache->stamps[slot] <= cache->emptied;
    if (*was_absent) {
        /* A stale copy of the line is taken over, so that no set holds a line twice. */
        uint64_t oldest = cache->lines[slot] == line ? 0 : UINT64_MAX;
        for (size_t way = first; way < first + cache->ways; way++) {
            slot = cache->stamps[way] < oldest ? way : slot;
            oldest = min(oldest, cache->stamps[way]);
        }
        if (cache->notes_evictors && oldest > cache->emptied)
            note_evictor(cache, cache->lines[slot], object);
        cache->lines[slot] = line;
        cache->contents[slot] = (struct plain_way){.object = object, .fetcher = NO_INDEX};
    }
    cache->stamps[slot] = ++cache->now;
    *plain_cache_hint(cache, line) = slot;
    return &cache->contents[slot];
}

uint32_t plain_cache_evictor(const struct plain_cache *cache, uint64_t line)
{
    uint32_t object = index_map_get(&cache->evictors[0], line);
    return object != NO_INDEX ? object : index_map_get(&cache->evictors[1], line);
}

uint32_t plain_cache_rival(const struct plain_cache *cache, uint64_t line)
{
    size_t first = (size_t)plain_cache_set(cache, line) * cache->ways;
    uint64_t latest = cache->emptied;
    uint32_t object = NO_INDEX;
    for (size_t way = first; way < first + cache->ways; way++) {
        if (cache->stamps[way] > latest && cache->lines[way] != line) {
            latest = cache->stamps[way];
            object = cache->contents[way].object;
        }
    }
    return object;
}
