#include "objgrind/sim/cache.h"

#include <immintrin.h>

#include "objgrind/base/access_word.h"
#include "objgrind/base/cpu.h"

enum {
    LANES = 8,
    PREFETCH_DISTANCE = 16
};

/* Where a set is kept. A stride that conflicts in this cache must not do so in the host's too. */
#define SKEW(set) ((set) + ((set) >> 6) + ((set) >> 12))

static size_t tag_bytes(const struct cache *cache)
{
    return (size_t)SKEW(cache->keys.sets) * cache->set_stride * sizeof(*cache->tags);
}

void cache_init(struct cache *cache, const struct cache_geometry *geometry)
{
    *cache = (struct cache){.ways = geometry->ways,
                            .set_stride = round_up(geometry->ways, LANES),
                            .use_avx2 = cpu_has_avx2()};
    line_keys_init(&cache->keys, geometry);
    cache->tags = sparse_alloc(tag_bytes(cache));
    sparse_use_huge_pages(cache->tags, tag_bytes(cache));
    shadow_init(&cache->shadow, geometry->bytes / geometry->line, 2 * DESCENT_CAPACITY);
    if (cache->keys.sets % LEAF_LINES == 0)
        cache->leaves_by_group = xcalloc(cache->keys.sets / LEAF_LINES, sizeof(uint16_t));
    cache->counted_leaves = cache->shadow.leaves.count;
}

void cache_deinit(struct cache *cache)
{
    if (!cache->tags)
        return;
    sparse_free(take(cache->tags), tag_bytes(cache));
    free(cache->leaves_by_group);
    line_keys_deinit(&cache->keys);
    shadow_deinit(&cache->shadow);
}

/* Moves the tag to the front of the set, and says whether it was there. */
typedef bool promote_function(uint32_t *set, uint32_t ways, uint32_t stride, uint32_t tag);

static inline bool promote_portable(uint32_t *set, uint32_t ways, uint32_t stride, uint32_t tag)
{
    (void)stride;
    uint32_t carried = tag;
    for (uint32_t way = 0; way < ways; way++) {
        uint32_t displaced = set[way];
        set[way] = carried;
        if (displaced == tag)
            return true;
        carried = displaced;
    }
    return false;
}

/* For one vector or two, with no branch. */
AVX2_CODE static inline bool promote_avx2(uint32_t *set, uint32_t ways, uint32_t stride,
                                          uint32_t tag)
{
    static const int32_t moves[4 * LANES] = {[0 ... 2 * LANES - 1] = -1};
    __m256i *vectors = (__m256i *)set, carried = _mm256_set1_epi32(tag);
    unsigned equal = 0;
#pragma GCC unroll 2
    for (unsigned i = 0; i < stride / LANES; i++)
        equal |= _mm256_movemask_ps((__m256)_mm256_cmpeq_epi32(vectors[i], carried)) << i * LANES;
    const int32_t *moving = moves + 2 * LANES - 1 - (size_t)_tzcnt_u32(equal | 1U << (ways - 1));
#pragma GCC unroll 2
    for (unsigned i = 0; i < stride / LANES; i++) {
        __m256i rotated =
            _mm256_permutevar8x32_epi32(vectors[i], _mm256_setr_epi32(7, 0, 1, 2, 3, 4, 5, 6));
        vectors[i] = (__m256i)_mm256_blendv_ps((__m256)vectors[i],
                                               (__m256)_mm256_blend_epi32(rotated, carried, 1),
                                               _mm256_loadu_ps((const float *)moving + i * LANES));
        carried = rotated;
    }
    return equal;
}

typedef uint16_t halves __attribute__((vector_size(32), aligned(2), may_alias));
enum {
    HALVES = sizeof(halves) / sizeof(uint16_t)
};

/* The usual case, in vectors: no access has dropped out, and each has one near line. */
ALWAYS_INLINE bool list_simple_lines(const struct cache *cache, struct descent *descent)
{
    typedef uint64_t words __attribute__((vector_size(32), aligned(8), may_alias));
    typedef uint32_t keys __attribute__((vector_size(16), aligned(4), may_alias));
    size_t count = descent->pending_count;
    if (descent->pending[count - 1] != count - 1)
        return false;
    memset(descent->accesses + count, 0, sizeof(words));
    words odd = {0};
    unsigned shift = cache->keys.shift;
    for (size_t i = 0; i < count; i += 4) {
        words access = *(words *)&descent->accesses[i], address = access & data_address(~0ULL);
        words last = address + (access >> DATA_TAG_SHIFT) % ACCESS_MAX_BYTES;
        odd |= (address >> shift) % FAR_KEYS ^ last >> shift;
        *(keys *)&descent->keys[i] = __builtin_convertvector(address >> shift, keys);
    }
    return !(odd[0] | odd[1] | odd[2] | odd[3]);
}

/* The same case. */
ALWAYS_INLINE void list_simple_misses(struct descent *descent, unsigned level)
{

    size_t count = descent->pending_count;
    *(halves *)&descent->hits[count] = (halves){0} + 1;
    halves hits = {0};
    for (size_t i = 0; i < count; i += HALVES) {
        halves hit = *(halves *)&descent->hits[i];
        halves class = (*(halves *)&descent->verdicts[i] + MISS_COLD) & (hit - 1);
        *(halves *)&descent->outcomes[i] |= class << level * OUTCOME_LEVEL_BITS;
        hits += hit;
    }
    size_t missed = round_up(count, HALVES);
    for (unsigned i = 0; i < HALVES; i++)
        missed -= hits[i];
    descent->pending_count = missed;
    for (size_t i = 0, next = 0; missed < count && next < missed; i++) {
        descent->pending[next] = i;
        next += 1 - descent->hits[i];
    }
}

/* Gives the number of lines. */
ALWAYS_INLINE size_t list_lines(struct cache *cache, struct descent *descent)
{
    unsigned shift = cache->keys.shift;
    size_t count = 0;
    for (size_t i = 0, end = descent->pending_count; i < end; i++) {
        size_t origin = descent->pending[i];
        uint64_t line = data_address(descent->accesses[origin]) >> shift;
        uint64_t last = data_last_address(descent->accesses[origin]) >> shift;
        if (unlikely(line != last)) {
            descent->keys[count] = line_key(&cache->keys, line);
            descent->origins[count++] = origin;
        }
        descent->keys[count] = line_key(&cache->keys, last);
        descent->origins[count++] = origin;
    }
    return count;
}

ALWAYS_INLINE void find_hits(const struct cache *cache, struct descent *descent, size_t count,
                             promote_function *promote, uint32_t stride)
{
    typedef uint32_t lanes __attribute__((vector_size(32), aligned(4), may_alias));
    const struct line_keys keys = cache->keys;
    uint32_t *tags = cache->tags, ways = cache->ways;
    for (size_t i = 0; keys.reciprocal && i < count; i++)
        descent->sets[i] = key_set(descent->keys[i], keys.sets, keys.reciprocal);
    for (size_t i = 0; i < count; i += LANES) {
        lanes *sets = (lanes *)&descent->sets[i];
        if (!keys.reciprocal)
            *sets = *(lanes *)&descent->keys[i] & (keys.sets - 1);
        *sets = SKEW(*sets) * stride;
    }
#pragma GCC unroll 2
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(tags + descent->sets[i + PREFETCH_DISTANCE]);
        descent->hits[i] = promote(tags + descent->sets[i], ways, stride, descent->keys[i] + 1);
    }
}

ALWAYS_INLINE void list_misses(struct descent *descent, size_t count, unsigned level)
{
    unsigned shift = level * OUTCOME_LEVEL_BITS;
    if (count != descent->pending_count) {
        /* Of an access's two lines, only the lower to miss counts. */
        for (size_t i = count - 1; i > 0; i--)
            descent->hits[i] |=
                descent->origins[i] == descent->origins[i - 1] && !descent->hits[i - 1];
    }
    size_t missed = 0;
    for (size_t i = 0; i < count; i++) {
        descent->pending[missed] = descent->origins[i];
        descent->outcomes[descent->origins[i]] |=
            ((MISS_COLD + descent->verdicts[i]) & (descent->hits[i] - 1)) << shift;
        missed += 1 - descent->hits[i];
    }
    descent->pending_count = missed;
}

static void fill_tag(void *context, uint32_t key)
{
    struct cache *cache = context;
    size_t set = key_set(key, cache->keys.sets, cache->keys.reciprocal);
    promote_portable(cache->tags + SKEW(set) * cache->set_stride, cache->ways, 0, key + 1);
}

/* After shadow_prepare: whether the lines to come still fit. If not, `tags` is kept from now on. */
NEVER_INLINE static bool still_has_room(struct cache *cache, const uint32_t *keys, size_t count)
{
    const struct shadow *shadow = &cache->shadow;
    bool overflows = shadow->has_dropped_leaves;
    for (; !overflows && cache->counted_leaves < shadow->leaves.count; cache->counted_leaves++) {
        uint32_t group =
            shadow->leaves.items[cache->counted_leaves] % (cache->keys.sets / LEAF_LINES);
        overflows = ++cache->leaves_by_group[group] > cache->ways;
    }
    if (!overflows)
        return true;
    free(take(cache->leaves_by_group));
    shadow_held_lines(&cache->shadow, fill_tag, cache);
    shadow_prepare(&cache->shadow, keys, count);
    return false;
}

ALWAYS_INLINE void run(struct cache *cache, unsigned level, struct descent *descent,
                       promote_function *promote, uint32_t stride)
{
    bool is_simple = list_simple_lines(cache, descent);
    size_t count = is_simple ? descent->pending_count : list_lines(cache, descent);
    shadow_prepare(&cache->shadow, descent->keys, count);
    bool has_room = cache->leaves_by_group && still_has_room(cache, descent->keys, count);
    if (!has_room)
        find_hits(cache, descent, count, promote, stride);
    shadow_run(&cache->shadow, count, descent->verdicts);
    for (size_t i = 0; has_room && i < count; i += HALVES)
        *(halves *)&descent->hits[i] = *(halves *)&descent->verdicts[i] / 2;
    if (is_simple)
        list_simple_misses(descent, level);
    else
        list_misses(descent, count, level);
}

PORTABLE_VARIANT static void run_portable(struct cache *cache, unsigned level,
                                          struct descent *descent)
{
    run(cache, level, descent, promote_portable, cache->set_stride);
}

AVX2_VARIANT static void run_avx2(struct cache *cache, unsigned level, struct descent *descent)
{
    if (cache->set_stride == LANES)
        run(cache, level, descent, promote_avx2, LANES);
    else
        run(cache, level, descent, promote_avx2, 2 * LANES);
}

void cache_run(struct cache *cache, unsigned level, struct descent *descent)
{
    if (!descent->pending_count)
        return;
    if (cache->use_avx2 && cache->ways <= 2 * LANES)
        run_avx2(cache, level, descent);
    else
        run_portable(cache, level, descent);
}
