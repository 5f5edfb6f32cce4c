#include "objgrind/sim/hierarchy.h"

/* The accesses that reach the next level, and where each one's outcome is kept. */
struct descent {
    uint64_t addresses[CACHE_MAX_LIST];
    uint8_t last_bytes[CACHE_MAX_LIST];
    outcome_t *outcomes[CACHE_MAX_LIST];
    struct miss misses[CACHE_MAX_LIST + 1];
};

void hierarchy_init(struct hierarchy *hierarchy, const struct machine *machine)
{
    *hierarchy = (struct hierarchy){.descent = xcalloc(1, sizeof(*hierarchy->descent))};
    for (unsigned name = 0; name < CACHE_NAME_COUNT; name++) {
        if (machine->caches[name].bytes)
            cache_init(&hierarchy->caches[name], &machine->caches[name]);
    }
}

void hierarchy_deinit(struct hierarchy *hierarchy)
{
    for (unsigned name = 0; name < CACHE_NAME_COUNT; name++)
        cache_deinit(&hierarchy->caches[name]);
    free(take(hierarchy->descent));
}

static inline void descend(struct descent *descent, size_t at, uint64_t address, uint8_t last_byte,
                           outcome_t *outcome)
{
    descent->addresses[at] = address;
    descent->last_bytes[at] = last_byte;
    descent->outcomes[at] = outcome;
}

/* Leaves this level's misses in the descent, and gives their number. */
static size_t run_level(struct descent *descent, size_t count, struct cache *cache, unsigned level)
{
    struct access_list list = {descent->addresses, descent->last_bytes, count};
    count = cache_run(cache, list, descent->misses);
    for (size_t i = 0; i < count; i++) {
        struct miss miss = descent->misses[i];
        outcome_t *outcome = descent->outcomes[miss.index];
        *outcome |= miss.class << level * OUTCOME_LEVEL_BITS;
        descend(descent, i, list.addresses[miss.index], list.last_bytes[miss.index], outcome);
    }
    return count;
}

size_t hierarchy_run(struct hierarchy *hierarchy, struct access_list data, struct miss *misses,
                     struct fetch_miss *fetches, size_t fetch_count)
{
    struct descent *descent = hierarchy->descent;
    size_t miss_count = cache_run(&hierarchy->caches[CACHE_D1], data, misses);
    size_t count = 0;
    for (size_t fetch = 0, next = 0; fetch <= fetch_count; fetch++) {
        size_t until = fetch < fetch_count ? fetches[fetch].next_access : data.count;
        for (; next < miss_count && misses[next].index < until; next++) {
            size_t index = misses[next].index;
            descend(descent, count++, data.addresses[index], data.last_bytes[index],
                    &misses[next].class);
        }
        if (fetch < fetch_count)
            descend(descent, count++, fetches[fetch].address, fetches[fetch].last_byte,
                    &fetches[fetch].outcome);
    }
    if (hierarchy->caches[CACHE_L2].times)
        count = run_level(descent, count, &hierarchy->caches[CACHE_L2], 1);
    run_level(descent, count, &hierarchy->caches[CACHE_LL], 2);
    return miss_count;
}
