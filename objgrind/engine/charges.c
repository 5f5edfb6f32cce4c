#include "objgrind/engine/charges.h"

#include <x86intrin.h>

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

/* Says for each word of a stretch whether a path's watch knows its site and object. */
struct watch_finder {
    _Alignas(4096) uint8_t window_of[MAX_STRETCH_WORDS + WINDOW_WORDS];
    struct {
        uint32_t bound;  /* Bit n is for the word whose number is n, modulo the window's length */
        uint32_t offset; /* From a word's number to its watch's */
    } windows[MAX_WINDOWS + 1];
};

ALWAYS_INLINE void find_watches(struct watch_finder *finder, const struct stretch *stretch,
                                const struct path *paths)
{
    typedef uint8_t window_bytes __attribute__((vector_size(WINDOW_WORDS), aligned(1)));
    window_bytes number = {0};
    size_t count = stretch->window_count;
    for (size_t i = 0; i < count; i++, number += 1) {
        struct window window = stretch->windows[i];
        uint32_t bound = paths[window.path].accesses & ~window.misfits;
        *(window_bytes *)&finder->window_of[window.start] = number;
        finder->windows[i].bound = _rotl(bound, window.start);
        finder->windows[i].offset = path_watch(window.path, 0) - window.start;
    }
    *(window_bytes *)&finder->window_of[stretch->windows[count].start] = number;
    finder->windows[count].bound = 0;
}

ALWAYS_INLINE void charge_miss(struct charges *charges, const uint64_t *word,
                               const struct miss *miss)
{
    if (unlikely(word_is_fetch(*word))) {
        tally_add(&charges->fetch_misses,
                  charge_key(miss->part, miss->outcome, site_of(fetch_segment(*word), 0)), 1);
        return;
    }
    ptrdiff_t access = accesses_before(word);
    tally_count(&charges->data, charges->data.cache,
                charge_key(object_map_touched(charges->map, data_address(*word)), miss->outcome,
                           site_of(fetch_segment(word[-1 - access]), access)));
}

ALWAYS_INLINE const struct miss *
charge_by_watches(struct charges *charges, const struct stretch *stretch, const struct miss *miss)
{
    struct watch_finder finder;
    find_watches(&finder, stretch, charges->paths->all);
    const struct access_watch *watches = charges->code->watches;
    struct tally_row *cache = charges->data.cache;
    const size_t offset = stretch->offset, length = weight_words(stretch->weight);
    for (size_t word; (word = miss->word - offset) < length; miss++) {
        size_t window = finder.window_of[word];
        if (likely(finder.windows[window].bound >> word % WINDOW_WORDS & 1)) {
            const struct access_watch *watch =
                &watches[(uint32_t)word + finder.windows[window].offset];
            tally_count(&charges->data, cache,
                        charge_key(watch->object, miss->outcome, watch->site));
        } else {
            charge_miss(charges, stretch->words + word, miss);
        }
    }
    return miss;
}

ALWAYS_INLINE const struct miss *
charge_each_miss(struct charges *charges, const struct stretch *stretch, const struct miss *miss)
{
    const uint64_t *words = stretch->words - stretch->offset;
    const size_t end = stretch->offset + weight_words(stretch->weight);
    for (; miss->word < end; miss++)
        charge_miss(charges, words + miss->word, miss);
    return miss;
}

AVX2_CODE static const struct miss *charge_each_miss_avx2(struct charges *charges,
                                                          const struct stretch *stretch,
                                                          const struct miss *miss)
{
    /* Finding the watches pays where misses have been many, and strays are few. */
    bool by_watches = charges->latest_misses > stretch->window_count / 2 &&
                      stretch->stray_count < stretch->window_count / 2;
    const struct miss *next = by_watches ? charge_by_watches(charges, stretch, miss)
                                         : charge_each_miss(charges, stretch, miss);
    charges->latest_misses = next - miss;
    return next;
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
