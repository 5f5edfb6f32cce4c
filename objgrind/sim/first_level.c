#include "objgrind/sim/first_level.h"

#include "objgrind/base/memory.h"
#include "objgrind/sim/buffered_cache.h"
#include "objgrind/sim/restamp.h"
#include "objgrind/sim/strip_runs.h"

#define TOUCHED_BYTES (1ULL << 32 >> 3)

static void init_cache(struct first_level *level, struct first_cache *cache,
                       const struct cache_geometry *geometry, uint32_t first_slot)
{
    line_keys_init(&cache->keys, geometry);
    cache->ways = geometry->ways;
    cache->set_stride = round_up(geometry->ways, STAMP_LANES);
    cache->first_slot = first_slot;
    cache->is_plru = geometry->replacement == REPLACE_PLRU;
    uint32_t used = cache->keys.sets * cache->set_stride;
    cache->slot_count = round_up(used, STAMP_LANES);
    for (uint32_t slot = 0; slot < cache->slot_count; slot++) {
        bool is_way = slot < used && slot % cache->set_stride < cache->ways;
        level->tags[first_slot + slot] = NO_HINT;
        level->stamps[first_slot + slot] = is_way ? NO_STAMP : PADDING_STAMP;
    }
}

struct first_level *first_level_new(const struct machine *machine)
{
    struct first_level *level = sparse_alloc(sizeof(*level));
    const struct cache_geometry *data = &machine->caches[CACHE_D1];
    init_cache(level, &level->data, data, 0);
    init_cache(level, &level->instructions, &machine->caches[CACHE_I1], level->data.slot_count);
    for (uint32_t i = 0; i < FIRST_LEVEL_SLOTS; i++)
        level->hints[i] = NO_HINT;
    probe_rules_init(&level->probe_rules, level->instructions.keys.shift, level->data.keys.shift);
    level->now = NO_STAMP + 1;
    level->last_stamp = PADDING_STAMP - MAX_MISSES_PER_WORD * FIRST_LEVEL_STRIP;
    level->most_ghosts = 4 * level->data.slot_count + 8192;
    level->vectors = cpu_vectors();
    level->touched = sparse_alloc(TOUCHED_BYTES);
    ghosts_init(&level->ghosts, data->bytes / data->line, level->stamps, level->data.slot_count);
    level->buffered = data->is_buffered ? buffered_cache_new(data) : NULL;
    return level;
}

void first_level_free(struct first_level *level)
{
    if (!level)
        return;
    line_keys_deinit(&level->instructions.keys);
    line_keys_deinit(&level->data.keys);
    buffered_cache_free(level->buffered);
    ghosts_deinit(&level->ghosts);
    sparse_free(level->touched, TOUCHED_BYTES);
    sparse_free(level, sizeof(*level));
}

struct miss *first_level_run(struct first_level *level, const uint64_t *words, size_t from,
                             size_t to, struct miss *misses)
{
    strip_function *run = best_strip_function(level);
    level->next_miss = misses;
    size_t first = from;
    for (; from < to; from += FIRST_LEVEL_STRIP) {
        ghosts_tidy(&level->ghosts);
        if (level->now >= level->last_stamp || level->ghosts.count >= level->most_ghosts)
            first_level_restamp(level);
        level->queue.set = NULL; /* Its stamps may have been lowered */
        run(level, words, from, min(to - from, FIRST_LEVEL_STRIP));
    }
    if (unlikely(level->buffered))
        return buffered_cache_run(level->buffered, words, first, to, misses, level->next_miss);
    return level->next_miss;
}

static uint32_t data_key(struct first_level *level, uint64_t address)
{
    return line_key(&level->data.keys, address >> level->data.keys.shift);
}

bool first_level_invalidate(struct first_level *level, uint64_t address)
{
    if (unlikely(level->buffered))
        return buffered_cache_invalidate(level->buffered, address);
    uint32_t key = data_key(level, address), tag = scramble(key);
    struct cache_set set = set_of(level, &level->data, key);
    size_t way = find_portable(set, tag);
    if (way == set.stride)
        return false;
    level->hints[tag % FIRST_LEVEL_SLOTS] = set.tags[way] = NO_HINT;
    set.stamps[way] = NO_STAMP;
    return true;
}

bool first_level_has_been_near(struct first_level *level, uint64_t address)
{
    uint32_t key = data_key(level, address);
    return level->touched[scramble(key) / 64];
}
