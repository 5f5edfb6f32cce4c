#include "objgrind/sim/cache.h"

enum {
    PREFETCH_DISTANCE = 48
};

/* Where a set is kept. A stride that conflicts in this cache must not do so in the host's too. */
#define SKEW(set) ((set) + ((set) >> 6) + ((set) >> 12))

static size_t tag_bytes(const struct cache *cache)
{
    return (size_t)SKEW(cache->keys.sets) * cache->set_stride * sizeof(*cache->tags);
}

void cache_init(struct cache *cache, const struct cache_geometry *geometry,
                enum footprint footprint)
{
    *cache = (struct cache){.rules = {geometry->ways, geometry->replacement},
                            .set_stride = round_up(geometry->ways, KEY_LANES),
                            .vectors = cpu_vectors(),
                            .page_bits = cache_page_bits(geometry)};
    line_keys_init(&cache->keys, geometry);
    cache->tags = sparse_alloc(tag_bytes(cache));
    sparse_use_huge_pages(cache->tags, tag_bytes(cache));
    shadow_init(&cache->shadow, geometry->bytes / geometry->line, DESCENT_LINES, footprint);
    way_tree_init(&cache->rules.tree, geometry->ways);
    for (unsigned way = 0; way < ARRAY_SIZE(cache->rules.way_numbers); way++)
        cache->rules.way_numbers[way] = way < geometry->ways ? way : UINT8_MAX;
    bool pages_hold_leaves = !cache->page_bits || 1U << cache->page_bits >= LEAF_LINES;
    if (geometry->replacement != REPLACE_LRU)
        cache->states = xcalloc(SKEW(cache->keys.sets), sizeof(*cache->states));
    else if (cache->keys.sets % LEAF_LINES == 0 && pages_hold_leaves)
        cache->leaves_by_group = xcalloc(cache->keys.sets / LEAF_LINES, sizeof(uint16_t));
}

void cache_deinit(struct cache *cache)
{
    if (!cache->tags)
        return;
    sparse_free(take(cache->tags), tag_bytes(cache));
    free(cache->leaves_by_group);
    free(cache->states);
    line_keys_deinit(&cache->keys);
    shadow_deinit(&cache->shadow);
}

static uint32_t set_of(const struct cache *cache, uint32_t key)
{
    return key_set(cache->page_bits ? PHYSICAL_LINE(key, cache->page_bits) : key, cache->keys.sets,
                   cache->keys.reciprocal);
}

static void fill_tag(void *context, uint32_t key)
{
    struct cache *cache = context;
    size_t set = set_of(cache, key);
    visit_lru_portable(&cache->rules,
                       (struct lower_set){.tags = cache->tags + SKEW(set) * cache->set_stride},
                       key + 1);
}

/* Gives how many of the lines it took. If that is not all, `tags` is kept from now on. */
static size_t run_while_all_fits(struct cache *cache, const uint32_t *keys, size_t count,
                                 uint32_t *classes)
{
    size_t done = 0;
    while (shadow_has_time_left(&cache->shadow)) {
        done += shadow_stamp(&cache->shadow, keys + done, count - done, classes + done);
        if (done == count)
            return done;
        if (++cache->leaves_by_group[set_of(cache, keys[done]) / LEAF_LINES] > cache->rules.ways)
            break;
        shadow_add_leaf(&cache->shadow, keys[done]);
    }
    free(take(cache->leaves_by_group));
    shadow_end_stamping(&cache->shadow, fill_tag, cache);
    return done;
}

/* What a variant fixes at compile time. */
struct variant {
    visit_function *visit_lru, *visit_plru, *visit_rrip;
    sift_function *sift;
    uint32_t stride;
};

/* By line looked up. */
struct visits {
    uint32_t sets[DESCENT_LINES + PREFETCH_DISTANCE]; /* Where each starts in `tags` */
    uint32_t tags[DESCENT_LINES];
    uint32_t hits[DESCENT_LINES];
};

ALWAYS_INLINE void find_sets(const struct cache *cache, const uint32_t *keys, size_t count,
                             uint32_t stride, struct visits *visits)
{
    uint32_t set_count = cache->keys.sets;
    uint64_t reciprocal = cache->keys.reciprocal;
    int page_bits = cache->page_bits;
    for (size_t i = 0; i < count; i += KEY_LANES) {
        key_vector lines = *(const key_vector *)&keys[i];
        *(key_vector *)&visits->tags[i] = lines + 1;
        if (page_bits)
            lines = PHYSICAL_LINE(lines, page_bits);
        key_vector sets = lines & (set_count - 1);
        for (unsigned lane = 0; unlikely(reciprocal) && lane < KEY_LANES; lane++)
            sets[lane] = key_set(lines[lane], set_count, reciprocal);
        *(key_vector *)&visits->sets[i] = SKEW(sets) * stride;
    }
    memset(visits->sets + count, 0, PREFETCH_DISTANCE * sizeof(*visits->sets));
}

/* The shadow's share is all loads, and hides behind the vector work. */
ALWAYS_INLINE void visit_sets(struct cache *cache, struct visits *visits, size_t count,
                              visit_function *visit, uint32_t stride)
{
    const struct set_rules rules = cache->rules; /* So that no store seems to change them */
    uint32_t *tags = cache->tags;
    union set_state *states = cache->states;
    for (size_t i = 0; i < min(count, PREFETCH_DISTANCE); i++)
        __builtin_prefetch(tags + visits->sets[i]);
    struct shadow_queue queue = shadow_start_queue(&cache->shadow, count);
    for (size_t i = 0; i < count; i++) {
        shadow_enqueue(queue, i, visits->tags[i] - 1);
        size_t first = visits->sets[i];
        __builtin_prefetch(tags + visits->sets[i + PREFETCH_DISTANCE]);
        struct lower_set set = {tags + first, states ? states + first / stride : NULL, stride};
        visits->hits[i] = visit(&rules, set, visits->tags[i]);
    }
}

ALWAYS_INLINE void classify(struct cache *cache, const uint32_t *keys, size_t count,
                            uint32_t *classes, struct variant variant)
{
    struct visits visits;
    find_sets(cache, keys, count, variant.stride, &visits);
    if (!cache->states)
        visit_sets(cache, &visits, count, variant.visit_lru, variant.stride);
    else if (cache->rules.replacement == REPLACE_PLRU)
        visit_sets(cache, &visits, count, variant.visit_plru, variant.stride);
    else
        visit_sets(cache, &visits, count, variant.visit_rrip, variant.stride);
    shadow_run(&cache->shadow, count, classes);
    for (size_t i = 0; i < count; i += KEY_LANES)
        *(key_vector *)&classes[i] &= *(key_vector *)&visits.hits[i] == 0;
}

ALWAYS_INLINE void run(struct cache *cache, unsigned level, struct descent *descent,
                       struct variant variant)
{
    size_t count = descent_list_lines(descent, &cache->keys), done = 0;
    if (cache->leaves_by_group)
        done = run_while_all_fits(cache, descent->keys, count, descent->classes);
    if (done < count)
        classify(cache, descent->keys + done, count - done, descent->classes + done, variant);
    descent_pass(descent, count, level, variant.sift);
}

PORTABLE_VARIANT static void run_portable(struct cache *cache, unsigned level,
                                          struct descent *descent)
{
    run(cache, level, descent,
        (struct variant){visit_lru_portable, visit_by_history, visit_by_history, sift_portable,
                         cache->set_stride});
}

AVX2_VARIANT static void run_avx2(struct cache *cache, unsigned level, struct descent *descent)
{
    if (cache->set_stride == KEY_LANES)
        run(cache, level, descent,
            (struct variant){visit_lru_avx2, visit_plru_avx2, visit_rrip_avx2, sift_avx2,
                             KEY_LANES});
    else
        run(cache, level, descent,
            (struct variant){visit_lru_avx2, visit_plru_avx2, visit_rrip_avx2, sift_avx2,
                             2 * KEY_LANES});
}

AVX512_VARIANT static void run_avx512(struct cache *cache, unsigned level, struct descent *descent)
{
    run(cache, level, descent,
        (struct variant){visit_lru_avx512, visit_plru_avx2, visit_rrip_avx512, sift_avx512,
                         WIDE_LANES});
}

void cache_run(struct cache *cache, unsigned level, struct descent *descent)
{
    if (!descent->pending_count)
        return;
    if (cache->vectors == VECTORS_AVX512 && cache->set_stride == WIDE_LANES)
        run_avx512(cache, level, descent);
    else if (cache->vectors != VECTORS_PORTABLE && cache->rules.ways <= 2 * KEY_LANES)
        run_avx2(cache, level, descent);
    else
        run_portable(cache, level, descent);
}
