#include "objgrind/engine/charges.h"

#include <emmintrin.h>

#include "objgrind/base/cpu.h"

enum {
    /* One stray in this many has its site reviewed. A prime, so that no loop hides a site. */
    REVIEW_PERIOD = 61,
    /* A small heap block is often one of many that its sites visit, so it is bound less often. */
    SMALL_BLOCK = 1024,
    SMALL_BLOCK_REVIEWS = 17,
    MAX_BINDINGS = 4096,
};

static void on_map_change(void *context, uint64_t start, uint64_t end);

void charges_init(struct charges *charges, struct code *code, struct object_map *map)
{
    *charges = (struct charges){.code = code, .map = map, .use_avx2 = cpu_has_avx2()};
    tally_init(&charges->data);
    tally_init(&charges->fetch_misses);
    vector_resize(&charges->bindings, 1);
    map->watcher = (struct map_watcher){on_map_change, charges};
}

void charges_deinit(struct charges *charges)
{
    tally_deinit(&charges->data);
    tally_deinit(&charges->fetch_misses);
    vector_for_each (binding, &charges->bindings)
        vector_free(&binding->sites);
    vector_free(&charges->bindings);
    vector_free(&charges->free_bindings);
    range_set_deinit(&charges->bound);
}

static uint16_t *binding_of(const struct charges *charges, uint32_t site)
{
    return &charges->code->details.items[site / SEGMENT_MAX_ACCESSES]
                .bindings[site % SEGMENT_MAX_ACCESSES];
}

/* Charges the accesses to the site's usual object. */
static void settle(struct charges *charges, uint32_t site)
{
    uint32_t segment = site / SEGMENT_MAX_ACCESSES, access = site % SEGMENT_MAX_ACCESSES;
    struct segment_details *details = &charges->code->details.items[segment];
    uint32_t count = charges->code->states[segment].runs - details->charged[access];
    if (count && details->objects[access] != NO_INDEX)
        tally_add(&charges->data, charge_key(details->objects[access], 0, site), count);
    details->charged[access] += count;
}

static void unbind(struct charges *charges, uint32_t site)
{
    *binding_of(charges, site) = 0;
    charges->code->states[site / SEGMENT_MAX_ACCESSES].reach[site % SEGMENT_MAX_ACCESSES] = 0;
}

static void on_map_change(void *context, uint64_t start, uint64_t end)
{
    struct charges *charges = context;
    for (const struct range *next;
         (next = range_set_next(&charges->bound, start)) && next->start < end;) {
        struct range gone;
        range_set_take(&charges->bound, next->start, &gone);
        struct binding *binding = &charges->bindings.items[gone.value];
        vector_for_each (site, &binding->sites) {
            if (*binding_of(charges, *site) == gone.value)
                unbind(charges, *site);
        }
        binding->sites.count = 0;
        vector_push(&charges->free_bindings, gone.value);
    }
}

static uint32_t binding_for(struct charges *charges, struct span span)
{
    const struct range *known = range_set_next(&charges->bound, span.low);
    if (known && known->start == span.low && known->end == span.high)
        return known->value;
    if (charges->bindings.count - charges->free_bindings.count > MAX_BINDINGS)
        on_map_change(charges, 0, UINT64_MAX);
    on_map_change(charges, span.low, span.high);
    uint32_t index = charges->free_bindings.count
                         ? charges->free_bindings.items[--charges->free_bindings.count]
                         : vector_push(&charges->bindings, {0});
    range_set_add(&charges->bound, (struct range){span.low, span.high, index, 0});
    return index;
}

/* Before the list grows, drops the sites that have left, and those that stand in it twice. */
static void join(struct charges *charges, uint32_t index, uint32_t site)
{
    struct binding *binding = &charges->bindings.items[index];
    if (binding->sites.count == binding->sites.capacity) {
        size_t kept = 0;
        vector_for_each (member, &binding->sites) {
            if (*binding_of(charges, *member) == index) {
                *binding_of(charges, *member) = 0;
                binding->sites.items[kept++] = *member;
            }
        }
        binding->sites.count = kept;
        vector_for_each (member, &binding->sites)
            *binding_of(charges, *member) = index;
        vector_reserve(&binding->sites, 2 * kept + 8);
    }
    vector_push(&binding->sites, site);
    *binding_of(charges, site) = index;
}

static void bind(struct charges *charges, uint32_t site, uint64_t word)
{
    uint64_t address = data_address(word);
    struct span span = object_map_find_stable(charges->map, address);
    unbind(charges, site);
    join(charges, binding_for(charges, span), site);
    uint64_t below = min(address - span.low, 1U << 29), above = min(span.high - address, 1U << 30);
    struct segment_state *state = &charges->code->states[site / SEGMENT_MAX_ACCESSES];
    state->low[site % SEGMENT_MAX_ACCESSES] = word - below;
    state->reach[site % SEGMENT_MAX_ACCESSES] = below + above;
}

ALWAYS_INLINE uint32_t object_at(struct charges *charges, struct object_cache cache, uint64_t word)
{
    uint32_t object = object_cache_get(cache, data_address(word));
    return likely(object != UNKNOWN_OBJECT) ? object
                                            : object_map_touch(charges->map, data_address(word));
}

struct stray {
    size_t segment, access;
    uint64_t word;
};

static inline struct stray stray_at(const uint64_t *words, size_t entry)
{
    const uint64_t *run = words + entry / SEGMENT_MAX_ACCESSES;
    size_t access = entry % SEGMENT_MAX_ACCESSES;
    return (struct stray){fetch_segment(*run), access, run[1 + access]};
}

/* Makes the stray's object its site's usual one, and perhaps binds the site to its block. */
static void review(struct charges *charges, struct stray stray)
{
    uint32_t site = site_of(stray.segment, stray.access);
    uint32_t index = object_at(charges, charges->map->cache, stray.word);
    uint32_t *usual = &charges->code->details.items[stray.segment].objects[stray.access];
    if (*usual != index) {
        settle(charges, site);
        unbind(charges, site);
        *usual = index;
    }
    const struct object *object = &charges->map->objects->all.items[index];
    bool is_small =
        object->kind == OBJECT_HEAP && object->total_bytes < SMALL_BLOCK * object->blocks;
    if (index != ALLOCATOR_OBJECT && (!is_small || ++charges->reviews % SMALL_BLOCK_REVIEWS == 0))
        bind(charges, site, stray.word);
}

ALWAYS_INLINE void charge_each_stray(struct charges *charges, const uint64_t *words,
                                     const uint16_t *strays, size_t count)
{
    const struct object_cache objects = charges->map->cache;
    struct segment_details *details = charges->code->details.items;
    size_t unusual = 0;
#pragma GCC unroll 2
    for (size_t i = 0; i < count; i++) {
        size_t entry = strays[i];
        struct stray stray = stray_at(words, entry);
        charges->unusual[unusual] = entry;
        unusual += object_cache_get(objects, data_address(stray.word)) !=
                   details[stray.segment].objects[stray.access];
    }
    for (size_t i = 0; i < unusual; i++) {
        struct stray stray = stray_at(words, charges->unusual[i]);
        details[stray.segment].charged[stray.access]++;
        charges->keys[i] = charge_key(object_at(charges, objects, stray.word), 0,
                                      site_of(stray.segment, stray.access));
    }
    tally_count(&charges->data, charges->keys, unusual);
}

AVX2_CODE static void charge_each_stray_avx2(struct charges *charges, const uint64_t *words,
                                             const uint16_t *strays, size_t count)
{
    charge_each_stray(charges, words, strays, count);
}

void charge_strays(struct charges *charges, const uint64_t *words, const uint16_t *strays,
                   size_t count)
{
    if (charges->use_avx2)
        charge_each_stray_avx2(charges, words, strays, count);
    else
        charge_each_stray(charges, words, strays, count);
    size_t next = charges->strays_until_review;
    for (; next < count; next += REVIEW_PERIOD)
        review(charges, stray_at(words, strays[next]));
    charges->strays_until_review = next - count;
}

ALWAYS_INLINE const struct miss *charge_each_miss(struct charges *charges, const uint64_t *words,
                                                  const struct miss *miss, size_t end)
{
    const struct object_cache objects = charges->map->cache;
    size_t count = 0;
    for (; miss->word < end; miss++) {
        const uint64_t *word = &words[miss->word];
        if (unlikely(word_is_fetch(*word))) {
            tally_add(&charges->fetch_misses,
                      charge_key(miss->part, miss->outcome, site_of(fetch_segment(*word), 0)), 1);
            continue;
        }
        ptrdiff_t access = accesses_before(word);
        charges->keys[count++] = charge_key(object_at(charges, objects, *word), miss->outcome,
                                            site_of(fetch_segment(word[-1 - access]), access));
    }
    tally_count(&charges->data, charges->keys, count);
    return miss;
}

AVX2_CODE static const struct miss *charge_each_miss_avx2(struct charges *charges,
                                                          const uint64_t *words,
                                                          const struct miss *miss, size_t end)
{
    return charge_each_miss(charges, words, miss, end);
}

const struct miss *charge_misses(struct charges *charges, const uint64_t *words,
                                 const struct miss *miss, size_t end)
{
    return charges->use_avx2 ? charge_each_miss_avx2(charges, words, miss, end)
                             : charge_each_miss(charges, words, miss, end);
}

void charges_sweep(struct charges *charges)
{
    for (uint32_t segment = 0; segment < charges->code->details.count; segment++) {
        struct segment_details *details = &charges->code->details.items[segment];
        for (unsigned access = 0; access < SEGMENT_MAX_ACCESSES; access++) {
            settle(charges, site_of(segment, access));
            details->charged[access] = 0;
        }
        details->swept_runs += charges->code->states[segment].runs;
        charges->code->states[segment].runs = 0;
    }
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
