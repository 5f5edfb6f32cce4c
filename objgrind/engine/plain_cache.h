/*
 * A cache that, unlike the simulator's, knows whose each line is and who evicted it.
 *
 * Under LRU a line leaves after `ways` others of its set were used, whatever the set held before.
 * So even a cache that starts empty in mid-run is right about every line that it has seen.
 */
#pragma once

#include "objgrind/base/index_map.h"
#include "objgrind/sim/replacement.h"

enum {
    PLAIN_HINT_BITS = 11
};

struct plain_way {
    uint64_t used_bytes; /* A bit for each 64th of the line, or for each byte of a shorter one */
    uint32_t object;
    uint32_t fetcher; /* For the user; NO_INDEX after a fill */
};

struct plain_cache {
    uint32_t sets, ways;
    unsigned shift, page_bits;
    enum replacement replacement;
    set_history *histories; /* NULL under LRU */
    struct way_tree tree;
    uint64_t now, emptied; /* A way is empty unless its stamp is later than `emptied` */
    uint64_t *lines, *stamps;
    struct plain_way *contents;
    bool notes_evictors;
    struct index_map evictors[2];         /* By line: the recent ones, and the generation before */
    uint32_t hints[1 << PLAIN_HINT_BITS]; /* Where a line with this hash was last found */
};

/* A cache that is absent has no sets. */
void plain_cache_init(struct plain_cache *cache, const struct cache_geometry *geometry);
void plain_cache_deinit(struct plain_cache *cache);
void plain_cache_empty(struct plain_cache *cache);

static inline uint32_t plain_cache_set(const struct plain_cache *cache, uint64_t line)
{
    if (cache->page_bits)
        line = PHYSICAL_LINE((uint32_t)line, cache->page_bits);
    return cache->sets & (cache->sets - 1) ? line % cache->sets : line & (cache->sets - 1);
}

static inline uint32_t *plain_cache_hint(struct plain_cache *cache, uint64_t line)
{
    return &cache->hints[line * 0x9e3779b97f4a7c15ULL >> (64 - PLAIN_HINT_BITS)];
}

static inline void plain_cache_note_hit(struct plain_cache *cache, uint64_t line, size_t slot)
{
    if (!cache->histories)
        return;
    size_t set = plain_cache_set(cache, line);
    history_use(&cache->tree, cache->replacement, cache->ways, &cache->histories[set],
                slot - set * cache->ways, true);
}

struct plain_way *plain_cache_search(struct plain_cache *cache, uint64_t line, uint32_t object,
                                     bool *was_absent);

/* Finds the line or fills it, and says which. */
static inline struct plain_way *plain_cache_touch(struct plain_cache *cache, uint64_t line,
                                                  uint32_t object, bool *was_absent)
{
    uint32_t slot = *plain_cache_hint(cache, line);
    if (cache->lines[slot] != line || cache->stamps[slot] <= cache->emptied)
        return plain_cache_search(cache, line, object, was_absent);
    *was_absent = false;
    plain_cache_note_hit(cache, line, slot);
    cache->stamps[slot] = ++cache->now;
    return &cache->contents[slot];
}

/* The object whose fill evicted the line. Else NO_INDEX, but never for a conflict miss. */
uint32_t plain_cache_evictor(const struct plain_cache *cache, uint64_t line);
/* The object of the latest line in this line's set, or NO_INDEX. */
uint32_t plain_cache_rival(const struct plain_cache *cache, uint64_t line);
