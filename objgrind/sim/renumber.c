#include "objgrind/sim/renumber.h"

#include "objgrind/base/cpu.h"

/* Evicted lines that the shadow still holds move to the new epoch; the rest fall behind it. */
static inline void renumber_evicted(struct cache *cache, uint32_t new_epoch)
{
    const struct shadow *shadow = &cache->shadow;
    uint32_t new_time = shadow->first_time;
    for (uint32_t block = shadow->block; block < cache->now; block += SHADOW_BLOCK) {
        for (uint64_t live = shadow->live_by_block[block / SHADOW_BLOCK]; live; live &= live - 1) {
            uint32_t time = block + __builtin_ctzll(live), index = cache->evicted[time];
            int32_t *state = &cache->lines.states[index];
            if (*state == (int32_t)(cache->epoch + time)) {
                *state = new_epoch + new_time;
                cache->evicted[new_time] = index;
            }
            new_time++;
        }
    }
}

/* Lines that the shadow has dropped are the set's oldest, and are numbered from 1. */
static inline void renumber_set(const struct cache *cache, uint32_t *times)
{
    uint32_t old[CACHE_MAX_WAYS];
    memcpy(old, times, cache->ways * sizeof(*old));
    for (uint32_t way = 0; way < cache->ways; way++) {
        if (!old[way] || (times[way] = shadow_new_time(&cache->shadow, old[way])))
            continue;
        uint32_t rank = 0;
        for (uint32_t other = 0; other < cache->ways; other++)
            rank += old[other] <= old[way];
        times[way] = rank;
    }
}

static inline void renumber_times(struct cache *cache)
{
    uint32_t new_epoch = cache->epoch + cache->now;
    shadow_rank(&cache->shadow, cache->now);
    renumber_evicted(cache, new_epoch);
    for (uint32_t slot = 0; slot < cache->slot_count; slot += cache->set_stride)
        renumber_set(cache, cache->times + slot);
    cache->now = shadow_restart(&cache->shadow, cache->now);
    cache->epoch = new_epoch;
}

AVX2_VARIANT static void renumber_times_avx2(struct cache *cache)
{
    renumber_times(cache);
}

/* Keeps only the lines that the cache or its shadow holds, and starts the epochs again. */
static void rebuild_line_table(struct cache *cache)
{
    struct line_table *table = &cache->lines;
    AUTO_VECTOR(
        struct kept_line {
            uint64_t key;
            int32_t state;
        },
        kept);
    for (uint32_t slot = 0; slot < cache->slot_count; slot++) {
        if (cache->times[slot])
            vector_push(&kept,
                        {line_table_key_at(table, cache->owners[slot]), slot - cache->slot_count});
    }
    for (uint32_t time = cache->shadow.first_time; time < cache->now; time++) {
        if (table->states[cache->evicted[time]] == (int32_t)(cache->epoch + time))
            vector_push(&kept, {line_table_key_at(table, cache->evicted[time]), time});
    }
    line_table_clear_states(table);
    /* Stale entries must not point at dropped leaves, whose states they could match by chance. */
    sparse_clear(cache->evicted, cache->shadow.window * sizeof(*cache->evicted));
    cache->epoch = 0;
    vector_for_each (line, &kept) {
        uint32_t index = line_table_claim(table, line->key);
        table->states[index] = line->state;
        if (line->state < 0)
            cache->owners[cache->slot_count + line->state] = index;
        else
            cache->evicted[line->state] = index;
    }
    cache->leaf_budget = max(cache->leaf_budget, 2 * table->leaf_owners.count);
}

void cache_renumber(struct cache *cache)
{
    if (cache->use_avx2)
        renumber_times_avx2(cache);
    else
        renumber_times(cache);
    if (cache->lines.leaf_owners.count > cache->leaf_budget || cache->epoch > cache->epoch_limit)
        rebuild_line_table(cache);
}
