#include "objgrind/engine/charges.h"

#include "objgrind/base/cpu.h"

void charges_init(struct charges *charges, struct code *code, struct paths *paths,
                  struct object_map *map)
{
    *charges =
        (struct charges){.code = code, .paths = paths, .map = map, .use_avx2 = cpu_has_avx2()};
    tally_init(&charges->data);
    tally_init(&charges->fetch_misses);
    vector_resize(&charges->bindings, 1);
    map->watcher = (struct map_watcher){charges_unbind, charges};
}

void charges_deinit(struct charges *charges)
{
    tally_deinit(&charges->data);
    tally_deinit(&charges->fetch_misses);
    vector_for_each (binding, &charges->bindings)
        vector_free(&binding->watches);
    vector_free(&charges->bindings);
    vector_free(&charges->free_bindings);
    range_set_deinit(&charges->bound);
}

ALWAYS_INLINE void charge_each_stray(struct charges *charges, const struct stretch *stretch)
{
    const struct object_cache objects = charges->map->cache;
    const struct strays *end = stretch->strays + stretch->stray_count;
    for (const struct strays *strays = stretch->strays; strays < end; strays++) {
        const uint64_t *words = stretch->words + strays->first_word;
        struct access_watch *watches = charges->code->watches + strays->first_watch;
        uint64_t bits = strays->bits;
        do {
            size_t i = __builtin_ctzll(bits);
            uint32_t object = object_cache_get(objects, data_address(words[i]));
            if (likely(object == watches[i].object))
                continue;
            object = object ?: object_map_touch(charges->map, data_address(words[i]));
            watches[i].charged++;
            tally_count(&charges->data, charges->data.cache,
                        charge_key(object, 0, watches[i].site));
        } while (bits &= bits - 1);
    }
}

AVX2_CODE static void charge_each_stray_avx2(struct charges *charges, const struct stretch *stretch)
{
    charge_each_stray(charges, stretch);
}

void charge_strays(struct charges *charges, const struct stretch *stretch)
{
    if (charges->use_avx2)
        charge_each_stray_avx2(charges, stretch);
    else
        charge_each_stray(charges, stretch);
}

ALWAYS_INLINE const struct miss *
charge_each_miss(struct charges *charges, const struct stretch *stretch, const struct miss *miss)
{
    const struct object_cache objects = charges->map->cache;
    const uint64_t *words = stretch->words - stretch->offset;
    const size_t end = stretch->offset + weight_words(stretch->weight);
    uint64_t keys[MAX_STRETCH_WORDS];
    size_t count = 0;
    for (; miss->word < end; miss++) {
        const uint64_t *word = &words[miss->word];
        if (unlikely(word_is_fetch(*word))) {
            tally_add(&charges->fetch_misses,
                      charge_key(miss->part, miss->outcome, site_of(fetch_segment(*word), 0)), 1);
            continue;
        }
        ptrdiff_t access = accesses_before(word);
        keys[count++] =
            charge_key(object_map_touched(charges->map, objects, data_address(*word)),
                       miss->outcome, site_of(fetch_segment(word[-1 - access]), access));
    }
    /* Apart, so that no count waits for the look-up of its object. */
    struct tally_row *cache = charges->data.cache;
    for (size_t i = 0; i < count; i++)
        tally_count(&charges->data, cache, keys[i]);
    return miss;
}

AVX2_CODE static const struct miss *charge_each_miss_avx2(struct charges *charges,
                                                          const struct stretch *stretch,
                                                          const struct miss *miss)
{
    return charge_each_miss(charges, stretch, miss);
}

const struct miss *charge_misses(struct charges *charges, const struct stretch *stretch,
                                 const struct miss *miss)
{
    return charges->use_avx2 ? charge_each_miss_avx2(charges, stretch, miss)
                             : charge_each_miss(charges, stretch, miss);
}

void charges_zero(struct charges *charges)
{
    charges_sweep(charges);
    vector_for_each (details, &charges->code->details)
        details->swept_runs = 0;
    tally_deinit(&charges->data);
    tally_init(&charges->data);
    tally_deinit(&charges->fetch_misses);
    tally_init(&charges->fetch_misses);
}
