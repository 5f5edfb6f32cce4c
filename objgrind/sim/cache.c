#include "objgrind/sim/cache.h"

#include <immintrin.h>

#include "objgrind/base/cpu.h"
#include "objgrind/sim/renumber.h"

enum {
    LANES = 8,
    MAX_LOOK_UPS = 2 * CACHE_MAX_LIST
};

void cache_init(struct cache *cache, const struct cache_geometry *geometry)
{
    uint32_t lines = geometry->bytes / geometry->line;
    /* Times below this order the lines that only the real cache still holds. */
    uint32_t first_time = round_up(geometry->ways + 1, SHADOW_BLOCK);
    uint32_t window = first_time + 4 * lines + 2 * MAX_LOOK_UPS;
    *cache = (struct cache){
        .line_shift = __builtin_ctz(geometry->line),
        .sets = cache_geometry_sets(geometry),
        .ways = geometry->ways,
        .set_stride = round_up(geometry->ways, LANES),
        .use_avx2 = cpu_has_avx2(),
        .now = first_time + lines,
        .leaf_budget = max(1U << 16, lines / 2),
        .epoch_limit = 1U << 30,
    };
    cache->way_bits = 32 - __builtin_clz(cache->set_stride - 1);
    cache->slot_count = cache->sets * cache->set_stride;
    cache->times = sparse_alloc(cache->slot_count * sizeof(uint32_t));
    cache->owners = sparse_alloc(cache->slot_count * sizeof(uint32_t));
    cache->evicted = sparse_alloc(window * sizeof(uint32_t));
    cache->previous = xcalloc(MAX_LOOK_UPS, sizeof(*cache->previous));
    cache->line_misses = xcalloc(MAX_LOOK_UPS, sizeof(*cache->line_misses));
    line_table_init(&cache->lines, cache->line_shift);
    shadow_init(&cache->shadow, first_time, lines, window);
}

void cache_deinit(struct cache *cache)
{
    if (!cache->times)
        return;
    sparse_free(take(cache->times), cache->slot_count * sizeof(uint32_t));
    sparse_free(cache->owners, cache->slot_count * sizeof(uint32_t));
    sparse_free(cache->evicted, cache->shadow.window * sizeof(uint32_t));
    free(cache->previous);
    free(cache->line_misses);
    line_table_deinit(&cache->lines);
    shadow_deinit(&cache->shadow);
}

/* Stamps the oldest of a set's ways with `now`, and gives its old time << way_bits | its way. */
typedef uint32_t replace_function(uint32_t *times, uint32_t ways, unsigned way_bits, uint32_t now);

static inline uint32_t replace_portable(uint32_t *times, uint32_t ways, unsigned way_bits,
                                        uint32_t now)
{
    uint32_t oldest = UINT32_MAX;
    for (uint32_t way = 0; way < ways; way++)
        oldest = min(oldest, times[way] << way_bits | way);
    times[oldest & ((1U << way_bits) - 1)] = now;
    return oldest;
}

/* Padding gets the highest key. */
AVX2_CODE static inline __m256i way_keys(const uint32_t *times, uint32_t first, uint32_t ways,
                                         unsigned way_bits)
{
    __m256i way =
        _mm256_add_epi32(_mm256_set1_epi32(first), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
    __m256i low = _mm256_or_si256(way, _mm256_cmpgt_epi32(way, _mm256_set1_epi32(ways - 1)));
    __m256i time = _mm256_load_si256((const __m256i *)(times + first));
    return _mm256_or_si256(_mm256_slli_epi32(time, way_bits), low);
}

AVX2_CODE static inline uint32_t replace_avx2(uint32_t *times, uint32_t ways, unsigned way_bits,
                                              uint32_t now)
{
    __m256i oldest = way_keys(times, 0, ways, way_bits);
    for (uint32_t first = LANES; first < ways; first += LANES)
        oldest = _mm256_min_epu32(oldest, way_keys(times, first, ways, way_bits));
    oldest = _mm256_min_epu32(oldest, _mm256_permute2x128_si256(oldest, oldest, 1));
    oldest = _mm256_min_epu32(oldest, _mm256_shuffle_epi32(oldest, 0x4e));
    oldest = _mm256_min_epu32(oldest, _mm256_shuffle_epi32(oldest, 0xb1));
    /* Whole vectors are stored, since the next miss in this set would stall on a narrow store. */
    for (uint32_t first = 0; first < ways; first += LANES) {
        __m256i *vector = (__m256i *)(times + first);
        __m256i chosen = _mm256_cmpeq_epi32(oldest, way_keys(times, first, ways, way_bits));
        _mm256_store_si256(vector, _mm256_blendv_epi8(*vector, _mm256_set1_epi32(now), chosen));
    }
    return _mm256_cvtsi256_si32(oldest);
}

/* What a variant fixes at compile time. */
struct variant {
    replace_function *replace;
    uint32_t ways, set_stride;
    unsigned way_bits;
};

/* What the loop over a list keeps in registers. */
struct pass {
    const uint32_t *directory;
    int32_t *states;
    uint32_t *times_end;
    uint32_t *previous; /* Indexed by time */
    size_t now;
    struct line_miss *next_miss;
};

ALWAYS_INLINE void fill(struct cache *cache, struct pass *pass, struct variant variant,
                        uint64_t line, uint32_t state_index)
{
    uint32_t sets = cache->sets, epoch = cache->epoch;
    uint32_t set = sets & (sets - 1) ? line % sets : line & (sets - 1);
    uint32_t slot = set * variant.set_stride;
    uint32_t oldest =
        variant.replace(cache->times + slot, variant.ways, variant.way_bits, pass->now);
    uint32_t victim_time = oldest >> variant.way_bits;
    slot += oldest & ((1U << variant.way_bits) - 1);

    /* An empty way's owner is in the stand-in leaf, where a time long past does no harm. */
    uint32_t victim = cache->owners[slot];
    cache->owners[slot] = state_index;
    cache->evicted[victim_time] = victim;
    pass->states[victim] = epoch + victim_time;
    pass->states[state_index] = slot - cache->slot_count;
}

ALWAYS_INLINE void look_up(struct cache *cache, struct pass *pass, struct variant variant,
                           uint64_t line, uint64_t key, size_t index)
{
    uint32_t state_index = pass->directory[key >> LEAF_SHIFT] + key % LEAF_LINES;
    ptrdiff_t state = pass->states[state_index];
    if (likely(state < 0)) {
        pass->previous[pass->now] = pass->times_end[state];
        pass->times_end[state] = pass->now;
    } else {
        if (unlikely(state_index < LEAF_LINES)) {
            state_index = line_table_claim(&cache->lines, key);
            pass->states = cache->lines.states;
        }
        pass->previous[pass->now] = max(state - cache->epoch, 0);
        *pass->next_miss++ = (struct line_miss){key, index, pass->now};
        fill(cache, pass, variant, line, state_index);
    }
    pass->now++;
}

ALWAYS_INLINE size_t classify(struct cache *cache, const struct pass *pass, struct miss *misses)
{
    uint64_t *touched = cache->lines.touched;
    size_t count = 0;
    uint32_t last_index = NO_INDEX;
    for (const struct line_miss *miss = cache->line_misses; miss < pass->next_miss; miss++) {
        /* A cold line misses the shadow too, and a shadow hit is a conflict. */
        unsigned class = MISS_CAPACITY - line_table_touch(touched, miss->key) +
                         (pass->previous[miss->time] != 0);
        misses[count] = (struct miss){miss->index, class};
        count += miss->index != last_index;
        last_index = miss->index;
    }
    return count;
}

ALWAYS_INLINE size_t run(struct cache *cache, struct access_list list, struct miss *misses,
                         struct variant variant, unsigned line_shift)
{
    struct pass pass = {.directory = cache->lines.directory,
                        .states = cache->lines.states,
                        .times_end = cache->times + cache->slot_count,
                        .previous = cache->previous - cache->now,
                        .now = cache->now,
                        .next_miss = cache->line_misses};
    for (size_t i = 0; i < list.count; i++) {
        uint64_t first = list.addresses[i], last = first + list.last_bytes[i];
        /* One test for two rare cases: a second line, or a far address. */
        if (likely((first % NEAR_ADDRESS_LIMIT ^ last) >> line_shift == 0)) {
            look_up(cache, &pass, variant, first >> line_shift, first >> line_shift, i);
            continue;
        }
        for (uint64_t line = first >> line_shift; line <= last >> line_shift; line++) {
            uint64_t key = last < NEAR_ADDRESS_LIMIT ? line : line_table_key(&cache->lines, line);
            pass.directory = cache->lines.directory;
            look_up(cache, &pass, variant, line, key, i);
        }
    }
    shadow_run(&cache->shadow, cache->previous, pass.now - cache->now);
    cache->now = pass.now;
    return classify(cache, &pass, misses);
}

ALWAYS_INLINE size_t run_any(struct cache *cache, struct access_list list, struct miss *misses,
                             replace_function *replace)
{
    struct variant variant = {replace, cache->ways, cache->set_stride, cache->way_bits};
    return run(cache, list, misses, variant, cache->line_shift);
}

PORTABLE_VARIANT static size_t run_portable(struct cache *cache, struct access_list list,
                                            struct miss *misses)
{
    return run_any(cache, list, misses, replace_portable);
}

/* Nearly every real cache has 64-byte lines, and ways for one vector or two. */
AVX2_VARIANT static size_t run_avx2(struct cache *cache, struct access_list list,
                                    struct miss *misses)
{
    if (cache->line_shift == 6 && cache->ways == 8)
        return run(cache, list, misses, (struct variant){replace_avx2, 8, 8, 3}, 6);
    if (cache->line_shift == 6 && cache->ways > 8 && cache->ways <= 16)
        return run(cache, list, misses, (struct variant){replace_avx2, cache->ways, 16, 4}, 6);
    return run_any(cache, list, misses, replace_avx2);
}

size_t cache_run(struct cache *cache, struct access_list list, struct miss *misses)
{
    if (cache->now + 2 * list.count > cache->shadow.window ||
        cache->lines.leaf_owners.count > cache->leaf_budget)
        cache_renumber(cache);
    return cache->use_avx2 ? run_avx2(cache, list, misses) : run_portable(cache, list, misses);
}
