#include "objgrind/sim/buffered_cache.h"

#include "objgrind/sim/replacement.h"
#include "objgrind/sim/shadow.h"

enum {
    STRIP_WORDS = 512,
    HINTS = 1 << 12
};

struct buffered_cache {
    struct line_keys keys;
    uint32_t ways;
    uint32_t *tags; /* Each key plus one, so that 0 is empty */
    set_history *histories;
    struct way_tree tree;
    uint8_t hints[HINTS]; /* The way where a key with this remainder was last found */
    struct shadow shadow;

    uint64_t now;
    unsigned fill_count;
    struct fill {
        uint32_t tag;
        uint64_t arrival;
    } fills[FILL_BUFFERS]; /* The earliest first */

    /* For the strip at hand, by line looked up: */
    uint32_t line_keys[2 * STRIP_WORDS], classes[2 * STRIP_WORDS];
    uint16_t origins[2 * STRIP_WORDS];
    VECTOR(struct miss) fetch_misses;
};

struct buffered_cache *buffered_cache_new(const struct cache_geometry *geometry)
{
    struct buffered_cache *cache = xcalloc(1, sizeof(*cache));
    line_keys_init(&cache->keys, geometry);
    cache->ways = geometry->ways;
    cache->tags = xcalloc(geometry->bytes / geometry->line, sizeof(*cache->tags));
    cache->histories = xcalloc(cache->keys.sets, sizeof(*cache->histories));
    way_tree_init(&cache->tree, cache->ways);
    shadow_init(&cache->shadow, geometry->bytes / geometry->line, 2 * STRIP_WORDS, FOOTPRINT_ROOMY);
    return cache;
}

void buffered_cache_free(struct buffered_cache *cache)
{
    if (!cache)
        return;
    line_keys_deinit(&cache->keys);
    shadow_deinit(&cache->shadow);
    vector_free(&cache->fetch_misses);
    free(cache->tags);
    free(cache->histories);
    free(cache);
}

static size_t set_of(const struct buffered_cache *cache, uint32_t tag)
{
    return key_set(tag - 1, cache->keys.sets, cache->keys.reciprocal);
}

/* `ways` if it is not there. */
static uint32_t find_way(const struct buffered_cache *cache, size_t set, uint32_t tag)
{
    uint32_t way = 0;
    while (way < cache->ways && cache->tags[set * cache->ways + way] != tag)
        way++;
    return way;
}

/* `fill_count` if it is not there. */
static unsigned find_fill(const struct buffered_cache *cache, uint32_t tag)
{
    unsigned index = 0;
    while (index < cache->fill_count && cache->fills[index].tag != tag)
        index++;
    return index;
}

static void drop_fill(struct buffered_cache *cache, unsigned index)
{
    cache->fill_count--;
    memmove(&cache->fills[index], &cache->fills[index + 1],
            (cache->fill_count - index) * sizeof(*cache->fills));
}

static void finish_first_fill(struct buffered_cache *cache)
{
    uint32_t tag = cache->fills[0].tag;
    size_t set = set_of(cache, tag);
    uint32_t way = history_use(&cache->tree, REPLACE_PLRU, cache->ways, &cache->histories[set],
                               find_way(cache, set, 0), false);
    cache->tags[set * cache->ways + way] = tag;
    cache->hints[tag % HINTS] = way;
    drop_fill(cache, 0);
}

static bool look_up(struct buffered_cache *cache, uint32_t tag)
{
    cache->now++;
    if (cache->fill_count && cache->fills[0].arrival <= cache->now)
        finish_first_fill(cache);
    size_t set = set_of(cache, tag);
    uint32_t way = cache->hints[tag % HINTS];
    if (unlikely(cache->tags[set * cache->ways + way] != tag))
        way = find_way(cache, set, tag);
    if (likely(way < cache->ways)) {
        cache->histories[set] = plru_use(&cache->tree, cache->histories[set], way);
        cache->hints[tag % HINTS] = way;
        return true;
    }
    if (find_fill(cache, tag) < cache->fill_count)
        return true;
    if (cache->fill_count == FILL_BUFFERS)
        finish_first_fill(cache);
    cache->fills[cache->fill_count++] = (struct fill){tag, cache->now + FILL_DELAY};
    return false;
}

/* Gives the number of lines. */
static size_t list_lines(struct buffered_cache *cache, const uint64_t *words, size_t from,
                         size_t to)
{
    size_t count = 0;
    for (size_t i = from; i < to; i++) {
        if (word_is_fetch(words[i]))
            continue;
        uint64_t last = data_last_address(words[i]) >> cache->keys.shift;
        for (uint64_t line = data_address(words[i]) >> cache->keys.shift; line <= last; line++) {
            cache->line_keys[count] = line_key(&cache->keys, line);
            cache->origins[count++] = i;
        }
    }
    return count;
}

struct miss *buffered_cache_run(struct buffered_cache *cache, const uint64_t *words, size_t from,
                                size_t to, struct miss *misses, const struct miss *end)
{
    cache->fetch_misses.count = 0;
    for (const struct miss *miss = misses; miss < end; miss++) {
        if (word_is_fetch(words[miss->word]))
            vector_push(&cache->fetch_misses, *miss);
    }
    vector_push(&cache->fetch_misses, {.word = UINT16_MAX});
    const struct miss *fetch = cache->fetch_misses.items;
    for (size_t last_missed = SIZE_MAX; from < to; from += STRIP_WORDS) {
        size_t count = list_lines(cache, words, from, min(from + STRIP_WORDS, to));
        struct shadow_queue queue = shadow_start_queue(&cache->shadow, count);
        for (size_t i = 0; i < count; i++)
            shadow_enqueue(queue, i, cache->line_keys[i]);
        shadow_run(&cache->shadow, count, cache->classes);
        for (size_t i = 0; i < count; i++) {
            if (look_up(cache, cache->line_keys[i] + 1) || cache->origins[i] == last_missed)
                continue;
            last_missed = cache->origins[i];
            while (fetch->word < last_missed)
                *misses++ = *fetch++;
            *misses++ = (struct miss){last_missed, cache->classes[i], 0};
        }
    }
    while (fetch->word != UINT16_MAX)
        *misses++ = *fetch++;
    return misses;
}

bool buffered_cache_invalidate(struct buffered_cache *cache, uint64_t address)
{
    uint32_t tag = line_key(&cache->keys, address >> cache->keys.shift) + 1;
    size_t set = set_of(cache, tag);
    uint32_t way = find_way(cache, set, tag), fill = find_fill(cache, tag);
    if (way < cache->ways)
        cache->tags[set * cache->ways + way] = 0;
    else if (fill < cache->fill_count)
        drop_fill(cache, fill);
    else
        return false;
    return true;
}
