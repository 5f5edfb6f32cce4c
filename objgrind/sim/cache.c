#include "objgrind/sim/cache.h"

#include <immintrin.h>

#include "objgrind/base/access_word.h"
#include "objgrind/base/cpu.h"

enum {
    LANES = 8
};

static size_t tag_bytes(const struct cache *cache)
{
    return (size_t)cache->keys.sets * cache->set_stride * sizeof(*cache->tags);
}

void cache_init(struct cache *cache, const struct cache_geometry *geometry)
{
    *cache = (struct cache){.ways = geometry->ways,
                            .set_stride = round_up(geometry->ways, LANES),
                            .use_avx2 = cpu_has_avx2()};
    line_keys_init(&cache->keys, geometry);
    cache->tags = sparse_alloc(tag_bytes(cache));
    shadow_init(&cache->shadow, geometry->bytes / geometry->line, 2 * DESCENT_CAPACITY);
}

void cache_deinit(struct cache *cache)
{
    if (!cache->tags)
        return;
    sparse_free(take(cache->tags), tag_bytes(cache));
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
        vectors[i] = _mm256_blendv_epi8(vectors[i], _mm256_blend_epi32(rotated, carried, 1),
                                        _mm256_loadu_si256((const __m256i *)moving + i));
        carried = rotated;
    }
    return equal;
}

/* `fixed` is a copy of the cache, so that the compiler knows that no store changes it. */
ALWAYS_INLINE unsigned look_up(struct cache *cache, const struct cache *fixed,
                               struct shadow_state *state, promote_function *promote, uint32_t key)
{
    size_t set = key_set(key, fixed->keys.sets, fixed->keys.reciprocal);
    bool hit = promote(fixed->tags + set * fixed->set_stride, fixed->ways, fixed->set_stride, ~key);
    return (MISS_COLD + shadow_look_up(&cache->shadow, &fixed->shadow, state, key)) & (hit - 1);
}

NEVER_INLINE static unsigned look_up_any(struct cache *cache, uint64_t first, uint64_t last)
{
    unsigned class = NO_MISS;
    for (uint64_t line = first; line <= last; line++) {
        unsigned own = look_up(cache, cache, &cache->shadow.state, promote_portable,
                               line_key(&cache->keys, line));
        class = class ?: own;
    }
    return class;
}

/* `stride` is 0 in a variant that does not fix it. */
ALWAYS_INLINE void run(struct cache *cache, unsigned level, struct descent *descent,
                       promote_function *promote, uint32_t stride)
{
    struct cache fixed = *cache;
    fixed.set_stride = stride ?: fixed.set_stride;
    struct shadow_state state = fixed.shadow.state;
    uint16_t *missed = descent->pending;
    for (const uint16_t *next = missed, *end = next + descent->pending_count; next < end; next++) {
        size_t index = *next;
        uint64_t first = data_address(descent->accesses[index]) >> fixed.keys.shift;
        uint64_t last = data_last_address(descent->accesses[index]) >> fixed.keys.shift;
        unsigned class;
        if (likely(first % FAR_KEYS == last)) {
            class = look_up(cache, &fixed, &state, promote, first);
        } else {
            cache->shadow.state = state;
            class = look_up_any(cache, first, last);
            state = cache->shadow.state;
        }
        descent->outcomes[index] |= class << level * OUTCOME_LEVEL_BITS;
        *missed = index;
        missed += class != NO_MISS;
    }
    cache->shadow.state = state;
    descent->pending_count = missed - descent->pending;
}

PORTABLE_VARIANT static void run_portable(struct cache *cache, unsigned level,
                                          struct descent *descent)
{
    run(cache, level, descent, promote_portable, 0);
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
    shadow_make_room(&cache->shadow, 2 * descent->pending_count);
    if (cache->use_avx2 && cache->ways <= 2 * LANES)
        run_avx2(cache, level, descent);
    else
        run_portable(cache, level, descent);
}
