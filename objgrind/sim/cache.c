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
                            .use_avx2 = cpu_has_avx2(),
                            .page_bits = cache_page_bits(geometry),
                            .replacement = geometry->replacement};
    line_keys_init(&cache->keys, geometry);
    cache->tags = sparse_alloc(tag_bytes(cache));
    sparse_use_huge_pages(cache->tags, tag_bytes(cache));
    shadow_init(&cache->shadow, geometry->bytes / geometry->line, 2 * DESCENT_CAPACITY);
    way_tree_init(&cache->tree, cache->ways);
    for (unsigned way = 0; way < ARRAY_SIZE(cache->way_numbers); way++)
        cache->way_numbers[way] = way < cache->ways ? way : UINT8_MAX;
    bool pages_hold_leaves = !cache->page_bits || 1U << cache->page_bits >= LEAF_LINES;
    if (cache->replacement != REPLACE_LRU)
        cache->states = xcalloc(SKEW(cache->keys.sets), sizeof(*cache->states));
    else if (cache->keys.sets % LEAF_LINES == 0 && pages_hold_leaves)
        cache->leaves_by_group = xcalloc(cache->keys.sets / LEAF_LINES, sizeof(uint16_t));
    cache->counted_leaves = cache->shadow.leaves.count;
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

/* Finds the tag in a set or puts it there, and says whether it was there. */
typedef bool visit_function(const struct cache *cache, uint32_t *set, union set_state *state,
                            uint32_t stride, uint32_t tag);

static inline bool visit_portable(const struct cache *cache, uint32_t *set, union set_state *state,
                                  uint32_t stride, uint32_t tag)
{
    (void)stride;
    uint32_t way = 0;
    while (way < cache->ways && set[way] && set[way] != tag)
        way++;
    bool is_hit = way < cache->ways && set[way];
    set[history_use(&cache->tree, cache->replacement, cache->ways, &state->history, way, is_hit)] =
        tag;
    return is_hit;
}

/* A bit for each way whose value, under its mask if there are masks, is `wanted`. */
AVX2_CODE static inline unsigned equal_ways(const uint32_t *values, const uint32_t *masks,
                                            uint32_t stride, uint32_t wanted)
{
    unsigned equal = 0;
#pragma GCC unroll 2
    for (unsigned i = 0; i < stride; i += LANES) {
        __m256i sought = _mm256_set1_epi32(wanted);
        if (masks)
            sought &= _mm256_loadu_si256((const __m256i *)(masks + i));
        __m256i found = _mm256_loadu_si256((const __m256i *)(values + i));
        equal |= _mm256_movemask_ps((__m256)_mm256_cmpeq_epi32(found, sought)) << i;
    }
    return equal;
}

AVX2_CODE static inline bool visit_plru_avx2(const struct cache *cache, uint32_t *set,
                                             union set_state *state, uint32_t stride, uint32_t tag)
{
    const struct way_tree *tree = &cache->tree;
    unsigned equal = equal_ways(set, NULL, stride, tag);
    unsigned victims =
        likely(set[cache->ways - 1])
            ? equal_ways(tree->in_first_half, tree->divisions, stride, ~state->history)
            : equal_ways(set, NULL, stride, 0);
    unsigned way = _tzcnt_u32(equal | victims << 2 * LANES) % (2 * LANES);
    state->history = plru_use(tree, state->history, way);
    set[way] = tag;
    return equal;
}

/*
 * Each way gets a rank: its lives plus one, or 0 if it has the tag, above its number. The lowest
 * is the way to use. No store's address depends on it, since that would hold up the next loads.
 */
AVX2_CODE static inline bool visit_rrip_avx2(const struct cache *cache, uint32_t *set,
                                             union set_state *state, uint32_t stride, uint32_t tag)
{
    const __m128i life = _mm_set1_epi8(16);
    __m256i *vectors = (__m256i *)set, wanted = _mm256_set1_epi32(tag);
    __m256i words = _mm256_cmpeq_epi32(vectors[0], wanted);
    __m128i equal =
        _mm_packs_epi32(_mm256_castsi256_si128(words), _mm256_extracti128_si256(words, 1));
    __m128i upper = _mm_setzero_si128();
    if (stride > LANES) {
        words = _mm256_cmpeq_epi32(vectors[1], wanted);
        upper = _mm_packs_epi32(_mm256_castsi256_si128(words), _mm256_extracti128_si256(words, 1));
    }
    equal = _mm_packs_epi16(equal, upper);
    __m128i *lives = (__m128i *)state->lives;
    __m128i ranks = _mm_andnot_si128(equal, _mm_add_epi8(*lives, life)) |
                    _mm_loadu_si128((const __m128i *)cache->way_numbers);
    __m128i lowest =
        _mm_broadcastb_epi8(_mm_minpos_epu16(_mm_min_epu8(ranks, _mm_srli_epi16(ranks, 8))));
    __m128i chosen = _mm_cmpeq_epi8(ranks, lowest);
    __m128i aged = _mm_subs_epu8(*lives, _mm_subs_epu8(lowest & _mm_set1_epi8(-16), life));
    *lives = aged | (chosen & life) | (equal & _mm_set1_epi8(32));
    vectors[0] = _mm256_blendv_epi8(vectors[0], wanted, _mm256_cvtepi8_epi32(chosen));
    if (stride > LANES)
        vectors[1] =
            _mm256_blendv_epi8(vectors[1], wanted, _mm256_cvtepi8_epi32(_mm_srli_si128(chosen, 8)));
    return _mm_movemask_epi8(equal);
}

/* What a variant fixes at compile time. */
struct variant {
    promote_function *promote;
    visit_function *visit_plru, *visit_rrip;
    uint32_t stride;
};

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

/* Where each line's set starts in `tags`. */
ALWAYS_INLINE void find_sets(const struct cache *cache, struct descent *descent, size_t count,
                             uint32_t stride)
{
    typedef uint32_t lanes __attribute__((vector_size(32), aligned(4), may_alias));
    const struct line_keys keys = cache->keys;
    const uint32_t *lines = cache->page_bits ? descent->sets : descent->keys;
    for (size_t i = 0, bits = cache->page_bits; bits && i < count; i += LANES)
        *(lanes *)&descent->sets[i] = PHYSICAL_LINE(*(lanes *)&descent->keys[i], (int)bits);
    for (size_t i = 0; keys.reciprocal && i < count; i++)
        descent->sets[i] = key_set(lines[i], keys.sets, keys.reciprocal);
    for (size_t i = 0; i < count; i += LANES) {
        lanes *sets = (lanes *)&descent->sets[i];
        if (!keys.reciprocal)
            *sets = *(const lanes *)&lines[i] & (keys.sets - 1);
        *sets = SKEW(*sets) * stride;
    }
}

ALWAYS_INLINE void visit_sets(const struct cache *cache, struct descent *descent, size_t count,
                              visit_function *visit, uint32_t stride)
{
    uint32_t *tags = cache->tags;
    union set_state *states = cache->states;
    for (size_t i = 0; i < count; i++) {
        uint32_t set = descent->sets[i];
        __builtin_prefetch(tags + descent->sets[i + PREFETCH_DISTANCE]);
        descent->hits[i] =
            visit(cache, tags + set, &states[set / stride], stride, descent->keys[i] + 1);
    }
}

ALWAYS_INLINE void find_hits(const struct cache *cache, struct descent *descent, size_t count,
                             struct variant variant)
{
    uint32_t *tags = cache->tags, ways = cache->ways, stride = variant.stride;
    find_sets(cache, descent, count, stride);
    if (cache->replacement == REPLACE_PLRU)
        visit_sets(cache, descent, count, variant.visit_plru, stride);
    if (cache->replacement == REPLACE_RRIP)
        visit_sets(cache, descent, count, variant.visit_rrip, stride);
    if (cache->replacement != REPLACE_LRU)
        return;
#pragma GCC unroll 2
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(tags + descent->sets[i + PREFETCH_DISTANCE]);
        descent->hits[i] =
            variant.promote(tags + descent->sets[i], ways, stride, descent->keys[i] + 1);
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

static uint32_t set_of(const struct cache *cache, uint32_t key)
{
    return key_set(cache->page_bits ? PHYSICAL_LINE(key, cache->page_bits) : key, cache->keys.sets,
                   cache->keys.reciprocal);
}

static void fill_tag(void *context, uint32_t key)
{
    struct cache *cache = context;
    size_t set = set_of(cache, key);
    promote_portable(cache->tags + SKEW(set) * cache->set_stride, cache->ways, 0, key + 1);
}

/* After shadow_prepare: whether the lines to come still fit. If not, `tags` is kept from now on. */
NEVER_INLINE static bool still_has_room(struct cache *cache, const uint32_t *keys, size_t count)
{
    const struct shadow *shadow = &cache->shadow;
    bool overflows = shadow->has_dropped_leaves;
    for (; !overflows && cache->counted_leaves < shadow->leaves.count; cache->counted_leaves++) {
        uint32_t group =
            set_of(cache, shadow->leaves.items[cache->counted_leaves] * LEAF_LINES) / LEAF_LINES;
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
                       struct variant variant)
{
    bool is_simple = list_simple_lines(cache, descent);
    size_t count = is_simple ? descent->pending_count : list_lines(cache, descent);
    shadow_prepare(&cache->shadow, descent->keys, count);
    bool has_room = cache->leaves_by_group && still_has_room(cache, descent->keys, count);
    if (!has_room)
        find_hits(cache, descent, count, variant);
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
    run(cache, level, descent,
        (struct variant){promote_portable, visit_portable, visit_portable, cache->set_stride});
}

AVX2_VARIANT static void run_avx2(struct cache *cache, unsigned level, struct descent *descent)
{
    if (cache->set_stride == LANES)
        run(cache, level, descent,
            (struct variant){promote_avx2, visit_plru_avx2, visit_rrip_avx2, LANES});
    else
        run(cache, level, descent,
            (struct variant){promote_avx2, visit_plru_avx2, visit_rrip_avx2, 2 * LANES});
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
