#include "objgrind/engine/lower_caches.h"

#include "objgrind/sim/cores.h"

void lower_caches_init(struct lower_caches *caches, struct simulation *simulation,
                       struct core_layout layout)
{
    *caches = (struct lower_caches){.simulation = simulation, .layout = layout};
    vector_push(&caches->second, simulation->lower[0]);
    vector_push(&caches->last, simulation->lower[1]);
    memset(simulation->lower, 0, sizeof(simulation->lower));
}

void lower_caches_deinit(struct lower_caches *caches)
{
    vector_for_each (cache, &caches->second)
        cache_deinit(cache);
    vector_for_each (cache, &caches->last)
        cache_deinit(cache);
    vector_free(&caches->second);
    vector_free(&caches->last);
}

static struct cache *cache_numbered(struct lower_caches *caches, enum cache_name name,
                                    uint32_t number)
{
    const struct cache_geometry *geometry = &caches->simulation->machine->caches[name];
    cache_list *list = name == CACHE_L2 ? &caches->second : &caches->last;
    while (unlikely(list->count <= number)) {
        vector_resize(list, list->count + 1);
        if (geometry->bytes)
            cache_init(vector_last(list), geometry,
                       name == CACHE_L2 ? FOOTPRINT_LEAN : FOOTPRINT_ROOMY);
    }
    return &list->items[number];
}

/* A hit on a stale copy is a coherence miss. */
static outcome_t distrust(outcome_t outcome, enum stale_copies stale, bool has_l2)
{
    if (has_l2 && outcome_class(outcome, 1) == NO_MISS) {
        if (!(stale & STALE_IN_L2))
            return outcome;
        outcome |= MISS_COHERENCE << OUTCOME_LEVEL_BITS;
    }
    if (stale & STALE_IN_LAST_LEVEL && outcome_class(outcome, 2) == NO_MISS)
        outcome |= MISS_COHERENCE << 2 * OUTCOME_LEVEL_BITS;
    return outcome;
}

void lower_caches_run(struct lower_caches *caches, uint32_t core, const uint64_t *words,
                      struct miss *misses)
{
    struct cache *second = cache_numbered(caches, CACHE_L2, core_l2(&caches->layout, core));
    struct cache *last = cache_numbered(caches, CACHE_LL, core_last_level(&caches->layout, core));
    const struct descent_route route = {words, misses, {second, last}};
    struct miss *end = misses;
    while (end->word != NO_WORD)
        end = descend(caches->simulation, &route, end, NO_WORD);
    for (struct miss *miss = misses; miss < end; miss++) {
        if (miss->part && miss->part < PART_IS_PROBE && !word_is_fetch(words[miss->word]))
            miss->outcome = distrust(miss->outcome, miss->part, second->tags);
    }
}
