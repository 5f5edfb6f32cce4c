#include "objgrind/sim/first_level.h"

#include <immintrin.h>

#include "objgrind/base/cpu.h"
#include "objgrind/base/memory.h"
#include "objgrind/sim/restamp.h"

enum {
    LANES = 8
};
#define TOUCHED_BYTES (1ULL << 32 >> 3)

static void init_cache(struct first_level *level, struct first_cache *cache,
                       const struct cache_geometry *geometry, uint32_t first_slot)
{
    line_keys_init(&cache->keys, geometry);
    cache->ways = geometry->ways;
    cache->set_stride = round_up(geometry->ways, LANES);
    cache->first_slot = first_slot;
    uint32_t used = cache->keys.sets * cache->set_stride;
    cache->slot_count = round_up(used, STAMP_LANES);
    for (uint32_t slot = 0; slot < cache->slot_count; slot++) {
        bool is_way = slot < used && slot % cache->set_stride < cache->ways;
        level->tags[first_slot + slot] = NO_LINE_KEY;
        level->stamps[first_slot + slot] = is_way ? NO_STAMP : PADDING_STAMP;
    }
}

struct first_level *first_level_new(const struct machine *machine)
{
    struct first_level *level = sparse_alloc(sizeof(*level));
    const struct cache_geometry *data = &machine->caches[CACHE_D1];
    level->tags[0] = NO_LINE_KEY;
    init_cache(level, &level->data, data, STAMP_LANES);
    init_cache(level, &level->instructions, &machine->caches[CACHE_I1],
               STAMP_LANES + level->data.slot_count);
    uint32_t lines = data->bytes / data->line, hints = 4096;
    while (hints < 8 * lines && 4 * hints <= FIRST_LEVEL_HINTS)
        hints *= 2;
    level->hint_mask = hints - 1;
    level->instructions.first_hint = hints;
    level->now = NO_STAMP + 1;
    level->use_avx2 = cpu_has_avx2();
    level->touched = sparse_alloc(TOUCHED_BYTES);
    ghosts_init(&level->ghosts, lines, level->stamps + STAMP_LANES, level->data.slot_count);
    return level;
}

void first_level_free(struct first_level *level)
{
    if (!level)
        return;
    line_keys_deinit(&level->instructions.keys);
    line_keys_deinit(&level->data.keys);
    ghosts_deinit(&level->ghosts);
    sparse_free(level->touched, TOUCHED_BYTES);
    sparse_free(level, sizeof(*level));
}

/* Neighbours get neighbouring hints, and large powers of two do not collide. */
#define HINT_OF(key, mask) (((key) + ((key) >> 9) * 0x9e5) & (mask))

typedef uint32_t lanes __attribute__((vector_size(32), aligned(8), may_alias));
typedef int32_t signed_lanes __attribute__((vector_size(32)));

/* A word that needs a second line, or a far one, gets a key that no way has. */
ALWAYS_INLINE void find_keys(struct first_level *level, const uint64_t *words, size_t count)
{
    uint32_t data_shift = level->data.keys.shift, hint_mask = level->hint_mask;
    uint32_t extra_shift = level->instructions.keys.shift - data_shift;
    for (size_t i = 0; i < count; i += LANES) {
        lanes a = *(const lanes *)(words + i), b = *(const lanes *)(words + i + 4);
        lanes low = __builtin_shufflevector(a, b, 0, 2, 4, 6, 8, 10, 12, 14);
        lanes high = __builtin_shufflevector(a, b, 1, 3, 5, 7, 9, 11, 13, 15);
        lanes is_fetch = (lanes)((signed_lanes)high >> 31);
        lanes shift = data_shift + (is_fetch & extra_shift);
        lanes key = (low >> 5 | high << 27) >> (shift - 5);
        lanes reach = (is_fetch & (low & 0x18) << 2) | (~is_fetch & high >> 24 & 31);
        lanes odd = ((low + reach) ^ low) >> shift | (~is_fetch & high & 0xffffe0) | key >> 31;
        *(lanes *)(level->strip_keys + i) = key | (odd != 0);
        *(lanes *)(level->strip_hints + i) = HINT_OF(key, hint_mask) + (is_fetch & (hint_mask + 1));
    }
}

/* Each gives a slot of the set; the first, `end` if no way has the key. */
ALWAYS_INLINE uint32_t find_tag(const uint32_t *tags, uint32_t slot, uint32_t end, uint32_t key)
{
    __m128i wanted = _mm_set1_epi32(key);
    for (; slot < end; slot += LANES) {
        const __m128i *group = (const __m128i *)(tags + slot);
        unsigned equal = _mm_movemask_epi8(
            _mm_packs_epi32(_mm_cmpeq_epi32(group[0], wanted), _mm_cmpeq_epi32(group[1], wanted)));
        if (equal)
            return slot + __builtin_ctz(equal) / 2;
    }
    return end;
}

typedef uint32_t oldest_function(const stamp_t *stamps, uint32_t slot, uint32_t end);

static inline uint32_t oldest_portable(const stamp_t *stamps, uint32_t slot, uint32_t end)
{
    int32_t oldest = INT32_MAX;
    for (; slot < end; slot++)
        oldest = min(oldest, stamps[slot] * 65536 + (int32_t)slot);
    return (uint16_t)oldest;
}

AVX2_CODE static inline uint32_t oldest_avx2(const stamp_t *stamps, uint32_t slot, uint32_t end)
{
    uint32_t oldest = UINT32_MAX;
    for (; slot < end; slot += LANES) {
        __m128i group = _mm_xor_si128(*(const __m128i *)(stamps + slot), _mm_set1_epi16(NO_STAMP));
        uint32_t found = _mm_cvtsi128_si32(_mm_minpos_epu16(group));
        oldest = min(oldest, (found << 16 | found >> 16) + slot);
    }
    return (uint16_t)oldest;
}

/* What a variant fixes at compile time. */
struct variant {
    oldest_function *oldest;
    uint32_t data_stride; /* 0 if it is not fixed */
};

ALWAYS_INLINE enum miss_class classify(struct first_level *level, uint32_t key, uint32_t victim,
                                       stamp_t now)
{
    bool conflict = ghosts_recall(&level->ghosts, key, now);
    ghosts_add(&level->ghosts, level->tags[victim], level->stamps[victim], now);
    uint64_t *touched = &level->touched[key / 64];
    bool seen = *touched >> key % 64 & 1;
    *touched |= 1ULL << key % 64;
    return MISS_COLD + seen + conflict;
}

ALWAYS_INLINE enum miss_class look_up(struct first_level *level, struct variant variant,
                                      bool is_fetch, uint32_t key, uint32_t hint, stamp_t now)
{
    const struct first_cache *cache = is_fetch ? &level->instructions : &level->data;
    uint32_t stride = !is_fetch && variant.data_stride ? variant.data_stride : cache->set_stride;
    uint32_t first =
        cache->first_slot + key_set(key, cache->keys.sets, cache->keys.reciprocal) * stride;
    uint32_t slot = find_tag(level->tags, first, first + stride, key);
    enum miss_class class = NO_MISS;
    if (slot == first + stride) {
        slot = variant.oldest(level->stamps, first, first + stride);
        class = is_fetch ? MISS_CAPACITY : classify(level, key, slot, now);
        level->tags[slot] = key;
    }
    level->stamps[slot] = now;
    level->hints[hint] = slot;
    return class;
}

/* Any word at all. Each of its lines takes a time; gives the last. */
ALWAYS_INLINE int32_t run_word(struct first_level *level, struct variant variant, uint64_t word,
                               size_t index, int32_t now)
{
    bool is_fetch = word_is_fetch(word), missed = false;
    struct first_cache *cache = is_fetch ? &level->instructions : &level->data;
    uint64_t first = (is_fetch ? fetch_address(word) : data_address(word)) >> cache->keys.shift;
    uint64_t last =
        (is_fetch ? fetch_last_address(word) : data_last_address(word)) >> cache->keys.shift;
    for (uint64_t line = first; line <= last; line++, now++) {
        uint32_t key = line_key(&cache->keys, line);
        uint32_t hint = cache->first_hint + HINT_OF(key, level->hint_mask);
        if (level->tags[level->hints[hint]] == key) {
            level->stamps[level->hints[hint]] = now;
            continue;
        }
        enum miss_class class = look_up(level, variant, is_fetch, key, hint, now);
        if (class != NO_MISS && (is_fetch || !missed))
            *level->next_miss++ = (struct miss){index, class, line - first};
        missed |= class != NO_MISS;
    }
    return now - 1;
}

typedef int32_t word_function(struct first_level *level, uint64_t word, size_t index, int32_t now);

ALWAYS_INLINE void run_strip(struct first_level *level, struct variant variant, word_function *any,
                             const uint64_t *words, size_t from, size_t count)
{
    find_keys(level, words + from, count);
    int32_t now = level->now;
#pragma GCC unroll 2
    for (size_t i = 0; i < count; i++, now++) {
        uint32_t key = level->strip_keys[i], hint = level->strip_hints[i];
        uint32_t slot = level->hints[hint];
        if (likely(level->tags[slot] == key)) {
            level->stamps[slot] = now;
        } else if (key >= FAR_KEYS || hint > level->hint_mask) {
            now = any(level, words[from + i], from + i, now);
        } else {
            enum miss_class class = look_up(level, variant, false, key, hint, now);
            *level->next_miss = (struct miss){from + i, class, 0};
            level->next_miss += class != NO_MISS;
        }
    }
    level->now = now;
}

#define DEFINE_VARIANT(name, attributes, ...)                                                      \
    attributes NEVER_INLINE static int32_t name##_word(struct first_level *level, uint64_t word,   \
                                                       size_t index, int32_t now)                  \
    {                                                                                              \
        return run_word(level, (struct variant){__VA_ARGS__}, word, index, now);                   \
    }                                                                                              \
    attributes static void name(struct first_level *level, const uint64_t *words, size_t from,     \
                                size_t count)                                                      \
    {                                                                                              \
        run_strip(level, (struct variant){__VA_ARGS__}, name##_word, words, from, count);          \
    }

DEFINE_VARIANT(run_portable, PORTABLE_VARIANT, oldest_portable, 0)
DEFINE_VARIANT(run_avx2, AVX2_VARIANT, oldest_avx2, 0)
DEFINE_VARIANT(run_avx2_8_ways, AVX2_VARIANT, oldest_avx2, 8)
DEFINE_VARIANT(run_avx2_16_ways, AVX2_VARIANT, oldest_avx2, 16)

struct miss *first_level_run(struct first_level *level, const uint64_t *words, size_t from,
                             size_t to, struct miss *misses)
{
    __typeof__(run_portable) *run = !level->use_avx2               ? run_portable
                                    : level->data.set_stride == 8  ? run_avx2_8_ways
                                    : level->data.set_stride == 16 ? run_avx2_16_ways
                                                                   : run_avx2;
    level->next_miss = misses;
    for (; from < to; from += FIRST_LEVEL_STRIP) {
        if (level->now >= PADDING_STAMP - MAX_MISSES_PER_WORD * FIRST_LEVEL_STRIP)
            first_level_restamp(level);
        run(level, words, from, min(to - from, FIRST_LEVEL_STRIP));
    }
    return level->next_miss;
}
