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
    cache->page_bits = cache_page_bits(geometry);
    cache->replacement = geometry->replacement;
    if (cache->replacement != REPLACE_LRU)
        cache->histories = xcalloc(cache->sets, sizeof(*cache->histories));
    way_tree_init(&cache->tree, cache->ways);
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
    free(cache->histories);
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

/* The slot for a new line. */
static size_t choose_victim(struct plain_cache *cache, uint32_t set)
{
    size_t first = (size_t)set * cache->ways, slot = first;
    uint64_t oldest = UINT64_MAX, newest = 0;
    for (size_t way = first; way < first + cache->ways; way++) {
        uint64_t stamp = max(cache->stamps[way], cache->emptied);
        slot = stamp < oldest ? way : slot;
        oldest = min(oldest, stamp);
        newest = max(newest, stamp);
    }
    if (!cache->histories)
        return slot;
    if (newest == cache->emptied)
        cache->histories[set] = 0;
    return first + history_use(&cache->tree, cache->replacement, cache->ways,
                               &cache->histories[set],
                               oldest == cache->emptied ? slot - first : cache->ways, false);
}

struct plain_way *plain_cache_search(struct plain_cache *cache, uint64_t line, uint32_t object,
                                     bool *was_absent)
{
    uint32_t set = plain_cache_set(cache, line);
    size_t first = (size_t)set * cache->ways, end = first + cache->ways, slot = end;
    /* Neither search leaves early: a mispredicted branch costs more than the other ways. */
    for (size_t way = first; way < end; way++)
        slot = (cache->lines[way] == line) & (cache->stamps[way] > cache->emptied) ? way : slot;
    *was_absent = slot == end;
    if (*was_absent) {
        slot = choose_victim(cache, set);
        if (cache->notes_evictors && cache->stamps[slot] > cache->emptied)
            note_evictor(cache, cache->lines[slot], object);
        cache->lines[slot] = line;
        cache->contents[slot] = (struct plain_way){.object = object, .fetcher = NO_INDEX};
    } else {
        plain_cache_note_hit(cache, line, slot);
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
