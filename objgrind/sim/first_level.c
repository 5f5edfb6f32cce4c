#include "objgrind/sim/first_level.h"

#include <immintrin.h>

#include "objgrind/base/cpu.h"
#include "objgrind/base/memory.h"
#include "objgrind/sim/buffered_cache.h"
#include "objgrind/sim/restamp.h"

enum {
    LANES = 8,
    USUAL_HINT_BITS = 13
};
#define TOUCHED_BYTES (1ULL << 32 >> 3)

/*
 * A probe is a near key, with its top bit set for code and its low bits hashed. The two below would
 * be code in the highest near lines, which count as far; with 64-byte lines Valgrind puts none
 * there.
 */
#define INSTRUCTION_PROBES (1U << 31)
#define ODD_PROBE UINT32_MAX /* Of a word that needs a second line, or a far one */
#define NO_HINT (UINT32_MAX - FIRST_LEVEL_SLOTS)

static void init_cache(struct first_level *level, struct first_cache *cache,
                       const struct cache_geometry *geometry, uint32_t first_slot)
{
    line_keys_init(&cache->keys, geometry);
    cache->ways = geometry->ways;
    cache->set_stride = round_up(geometry->ways, LANES);
    cache->first_slot = first_slot;
    cache->is_plru = geometry->replacement == REPLACE_PLRU;
    uint32_t used = cache->keys.sets * cache->set_stride;
    cache->slot_count = round_up(used, STAMP_LANES);
    for (uint32_t slot = 0; slot < cache->slot_count; slot++) {
        bool is_way = slot < used && slot % cache->set_stride < cache->ways;
        level->tags[first_slot + slot] = NO_HINT;
        level->stamps[first_slot + slot] = is_way ? NO_STAMP : PADDING_STAMP;
    }
}

struct first_level *first_level_new(const struct machine *machine)
{
    struct first_level *level = sparse_alloc(sizeof(*level));
    const struct cache_geometry *data = &machine->caches[CACHE_D1];
    init_cache(level, &level->data, data, 0);
    init_cache(level, &level->instructions, &machine->caches[CACHE_I1], level->data.slot_count);
    uint32_t slots = level->data.slot_count + level->instructions.slot_count;
    level->hint_bits = min(max(32 - __builtin_clz(2 * slots), USUAL_HINT_BITS), 16);
    for (uint32_t i = 0; i < 1U << level->hint_bits; i++)
        level->hints[i] = NO_HINT;
    level->now = NO_STAMP + 1;
    level->use_avx2 = cpu_has_avx2();
    level->touched = sparse_alloc(TOUCHED_BYTES);
    ghosts_init(&level->ghosts, data->bytes / data->line, level->stamps, level->data.slot_count);
    level->buffered = data->is_buffered ? buffered_cache_new(data) : NULL;
    return level;
}

void first_level_free(struct first_level *level)
{
    if (!level)
        return;
    line_keys_deinit(&level->instructions.keys);
    line_keys_deinit(&level->data.keys);
    buffered_cache_free(level->buffered);
    ghosts_deinit(&level->ghosts);
    sparse_free(level->touched, TOUCHED_BYTES);
    sparse_free(level, sizeof(*level));
}

/* Neighbours stay neighbours, large powers of two do not collide, and twice is the identity. */
#define SCRAMBLE(probe, bits) ((probe) ^ (((probe) >> (bits)) * 0x9e3779b1U >> (32 - (bits))))

struct lines {
    uint64_t first, last;
};

static inline struct lines lines_of(const struct first_level *level, uint64_t word)
{
    if (word_is_fetch(word))
        return (struct lines){fetch_address(word) >> level->instructions.keys.shift,
                              fetch_last_address(word) >> level->instructions.keys.shift};
    return (struct lines){data_address(word) >> level->data.keys.shift,
                          data_last_address(word) >> level->data.keys.shift};
}

typedef void probe_function(struct first_level *level, const uint64_t *words, size_t count);

static inline void find_probes_portable(struct first_level *level, const uint64_t *words,
                                        size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct lines lines = lines_of(level, words[i]);
        uint32_t probe = lines.first | (word_is_fetch(words[i]) ? INSTRUCTION_PROBES : 0);
        bool is_plain = lines.first % FAR_KEYS == lines.last && probe < NO_LINE_KEY;
        level->strip[i] = is_plain ? SCRAMBLE(probe, level->hint_bits) : ODD_PROBE;
    }
}

/* For lines of 64 bytes. */
AVX2_CODE static inline void find_probes_avx2(struct first_level *level, const uint64_t *words,
                                              size_t count)
{
    typedef uint32_t lanes __attribute__((vector_size(32), may_alias));
    typedef int32_t signed_lanes __attribute__((vector_size(32)));
    const lanes bits = (lanes){0} + level->hint_bits;
    lanes data_highs = {0};
    for (size_t i = 0; i < count; i += LANES) {
        const float *pairs = (const float *)(words + i);
        __m256 a = _mm256_loadu2_m128(pairs + 8, pairs),
               b = _mm256_loadu2_m128(pairs + 12, pairs + 4);
        lanes low = (lanes)_mm256_shuffle_ps(a, b, 0x88),
              high = (lanes)_mm256_shuffle_ps(a, b, 0xdd);
        lanes is_fetch = (lanes)((signed_lanes)high >> 31);
        lanes probe = low >> 6 | (high & 31) << 26 | (high & INSTRUCTION_PROBES);
        lanes reach = (lanes)_mm256_blendv_ps((__m256)(high >> 24 & 31),
                                              (__m256)((low & 0x18) << 2), (__m256)high);
        lanes odd = (lanes)((signed_lanes)((low & 63) + reach) > 63);
        *(lanes *)(level->strip + i) = SCRAMBLE(probe, bits) | odd;
        data_highs |= high & ~is_fetch;
    }
    if (unlikely(!_mm256_testz_si256((__m256i)data_highs, _mm256_set1_epi32(0xffffe0))))
        find_probes_portable(level, words, count);
}

/* The slot that has the tag, or `end`. */
ALWAYS_INLINE uint32_t find_tag(const uint32_t *tags, size_t slot, size_t end, uint32_t tag)
{
    __m128i wanted = _mm_set1_epi32(tag);
    for (; slot < end; slot += LANES) {
        const __m128i *group = (const __m128i *)(tags + slot);
        unsigned equal = _mm_movemask_epi8(
            _mm_packs_epi32(_mm_cmpeq_epi32(group[0], wanted), _mm_cmpeq_epi32(group[1], wanted)));
        if (unlikely(equal))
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
#pragma GCC unroll 2
    for (; slot < end; slot += LANES) {
        __m128i group = _mm_xor_si128(*(const __m128i *)(stamps + slot), _mm_set1_epi16(NO_STAMP));
        uint32_t found = _mm_cvtsi128_si32(_mm_minpos_epu16(group));
        oldest = min(oldest, (found << 16 | found >> 16) + slot);
    }
    return (uint16_t)oldest;
}

/* Pseudo-LRU takes an empty way, or else goes down to the half whose newest stamp is older. */
static inline uint32_t tree_victim(const stamp_t *stamps, uint32_t ways)
{
    uint32_t low = oldest_portable(stamps, 0, ways);
    if (stamps[low] == NO_STAMP)
        return low;
    low = 0;
    for (uint32_t high = ways; high - low > 1;) {
        uint32_t middle = (low + high) / 2;
        int32_t newest = INT32_MIN;
        for (uint32_t way = low; way < high; way++)
            newest = max(newest, stamps[way] * 65536 + (int32_t)way);
        *((uint16_t)newest < middle ? &low : &high) = middle;
    }
    return low;
}

AVX2_CODE static inline uint32_t tree_victim_of_8(const stamp_t *stamps, uint32_t slot,
                                                  uint32_t end)
{
    (void)end;
    __m128i own = *(const __m128i *)(stamps + slot);
    __m128i other =
        _mm_shuffle_epi8(own, _mm_setr_epi8(2, 3, 0, 1, 6, 7, 4, 5, 10, 11, 8, 9, 14, 15, 12, 13));
    __m128i pair = _mm_max_epi16(own, other), other_pair = _mm_shuffle_epi32(pair, 0xb1);
    __m128i four = _mm_max_epi16(pair, other_pair), other_four = _mm_shuffle_epi32(four, 0x4e);
    unsigned empty = _mm_movemask_epi8(_mm_cmpeq_epi16(own, _mm_set1_epi16(NO_STAMP)));
    unsigned older =
        _mm_movemask_epi8(_mm_cmpgt_epi16(other, own) & _mm_cmpgt_epi16(other_pair, pair) &
                          _mm_cmpgt_epi16(other_four, four));
    return slot + _tzcnt_u32(unlikely(empty) ? empty : older) / 2;
}

/* What a variant fixes at compile time. */
struct variant {
    probe_function *find_probes;
    oldest_function *oldest;
    uint32_t data_stride; /* 0 if it is not fixed */
    unsigned hint_bits;   /* Likewise */
};

ALWAYS_INLINE enum miss_class classify(struct first_level *level, uint32_t tag, stamp_t now)
{
    if (ghosts_recall(&level->ghosts, tag, now))
        return MISS_CONFLICT;
    uint64_t *touched = &level->touched[tag / 64], before = *touched;
    *touched = before | 1ULL << tag % 64;
    return MISS_COLD + (before >> tag % 64 & 1);
}

/* A variant with a fixed stride also fixes the data cache's policy. */
ALWAYS_INLINE uint32_t choose_victim(struct variant variant, const struct first_cache *cache,
                                     bool is_fetch, const stamp_t *stamps, uint32_t stride)
{
    if (!is_fetch && variant.data_stride)
        return variant.oldest(stamps, 0, stride);
    if (cache->is_plru)
        return tree_victim(stamps, cache->ways);
    return (variant.data_stride ? oldest_avx2 : variant.oldest)(stamps, 0, stride);
}

/* A way's tag is its line's probe, or for a far line what would be that. */
ALWAYS_INLINE enum miss_class look_up(struct first_level *level, struct variant variant,
                                      bool is_fetch, uint32_t key, uint32_t tag, stamp_t now)
{
    const struct first_cache *cache = is_fetch ? &level->instructions : &level->data;
    size_t stride = !is_fetch && variant.data_stride ? variant.data_stride : cache->set_stride;
    size_t first = key_set(key, cache->keys.sets, cache->keys.reciprocal) * stride +
                   (is_fetch ? cache->first_slot : 0);
    size_t slot = find_tag(level->tags, first, first + stride, tag);
    uint32_t mask = (1U << (variant.hint_bits ?: level->hint_bits)) - 1;
    enum miss_class class = NO_MISS;
    if (likely(slot == first + stride)) {
        slot = first + choose_victim(variant, cache, is_fetch, level->stamps + first, stride);
        uint32_t victim = level->tags[slot];
        class = is_fetch ? MISS_CAPACITY : classify(level, tag, now);
        level->hints[victim & mask] = NO_HINT;
        level->tags[slot] = tag;
        if (!is_fetch)
            ghosts_add(&level->ghosts, victim, level->stamps[slot], now);
    }
    level->stamps[slot] = now;
    if (likely(key < FAR_KEYS))
        level->hints[tag & mask] = tag ^ slot;
    return class;
}

/* Stamps the line if its hint knows where it is. */
ALWAYS_INLINE bool hit_by_hint(struct first_level *level, size_t mask, size_t probe, stamp_t now)
{
    size_t slot = level->hints[probe & mask] ^ probe;
    if (unlikely(slot > mask))
        return false;
    level->stamps[slot] = now;
    return true;
}

/* Any word at all. Each of its lines takes a time; gives the last. */
ALWAYS_INLINE int32_t run_word(struct first_level *level, struct variant variant, uint64_t word,
                               size_t index, int32_t now)
{
    bool is_fetch = word_is_fetch(word), missed = false;
    struct lines lines = lines_of(level, word);
    unsigned bits = variant.hint_bits ?: level->hint_bits;
    for (uint64_t line = lines.first; line <= lines.last; line++, now++) {
        uint32_t key = !is_fetch ? line_key(&level->data.keys, line)
                       : line < NO_LINE_KEY - INSTRUCTION_PROBES
                           ? line
                           : line_keys_far(&level->instructions.keys, line);
        uint32_t tag = SCRAMBLE(key ^ (is_fetch ? INSTRUCTION_PROBES : 0), bits);
        if (key < FAR_KEYS && hit_by_hint(level, (1U << bits) - 1, tag, now))
            continue;
        enum miss_class class = look_up(level, variant, is_fetch, key, tag, now);
        if (class != NO_MISS && (is_fetch || !missed))
            *level->next_miss++ = (struct miss){index, class, line - lines.first};
        missed |= class != NO_MISS;
    }
    return now - 1;
}

typedef int32_t word_function(struct first_level *level, uint64_t word, size_t index, int32_t now);

ALWAYS_INLINE void run_strip(struct first_level *level, struct variant variant, word_function *any,
                             const uint64_t *words, size_t from, size_t count)
{
    variant.find_probes(level, words + from, count);
    unsigned bits = variant.hint_bits ?: level->hint_bits;
    size_t mask = (1U << bits) - 1;
    ptrdiff_t now = level->now, start = now; /* Word i has the time start + i */
    struct miss *next_miss = level->next_miss;
    level->strip[count] = ODD_PROBE;
    for (;; now++) {
        /* The odd probe at the end stops this. The empty asm keeps `now` from being recomputed. */
        const uint32_t *probes = level->strip + (now - start);
#define HIT(i)                                                                                     \
    (hit_by_hint(level, mask, probes[i], now) && ({                                                \
         now++;                                                                                    \
         __asm__("" : "+r"(now));                                                                  \
         1;                                                                                        \
     }))
        while (likely(HIT(0) && HIT(1) && HIT(2) && HIT(3) && HIT(4) && HIT(5) && HIT(6) && HIT(7)))
            probes += 8;
#undef HIT
        size_t i = now - start;
        uint32_t probe = level->strip[i];
        if (likely(probe < INSTRUCTION_PROBES)) {
            enum miss_class class =
                look_up(level, variant, false, SCRAMBLE(probe, bits), probe, now);
            if (likely(class != NO_MISS))
                *next_miss++ = (struct miss){from + i, class, 0};
            continue;
        }
        level->next_miss = next_miss;
        if (i == count)
            break;
        now = any(level, words[from + i], from + i, now);
        start = now - i;
        next_miss = level->next_miss;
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

/* Nearly every real core has lines of 64 bytes, and 8 to 16 ways. */
DEFINE_VARIANT(run_portable, PORTABLE_VARIANT, find_probes_portable, oldest_portable, 0, 0)
DEFINE_VARIANT(run_avx2, AVX2_VARIANT, find_probes_avx2, oldest_avx2, 0, 0)
DEFINE_VARIANT(run_8_ways, AVX2_VARIANT, find_probes_avx2, oldest_avx2, 8, USUAL_HINT_BITS)
DEFINE_VARIANT(run_8_in_tree, AVX2_VARIANT, find_probes_avx2, tree_victim_of_8, 8, USUAL_HINT_BITS)
DEFINE_VARIANT(run_16_ways, AVX2_VARIANT, find_probes_avx2, oldest_avx2, 16, USUAL_HINT_BITS)

static __typeof__(run_portable) *best_variant(const struct first_level *level)
{
    if (!level->use_avx2 || level->data.keys.shift != 6 || level->instructions.keys.shift != 6)
        return run_portable;
    if (level->hint_bits != USUAL_HINT_BITS || level->data.set_stride > 16)
        return run_avx2;
    if (level->data.is_plru)
        return level->data.ways == 8 ? run_8_in_tree : run_avx2;
    return level->data.set_stride == 8 ? run_8_ways : run_16_ways;
}

struct miss *first_level_run(struct first_level *level, const uint64_t *words, size_t from,
                             size_t to, struct miss *misses)
{
    __typeof__(run_portable) *run = best_variant(level);
    level->next_miss = misses;
    size_t first = from;
    for (; from < to; from += FIRST_LEVEL_STRIP) {
        if (level->now >= PADDING_STAMP - MAX_MISSES_PER_WORD * FIRST_LEVEL_STRIP)
            first_level_restamp(level);
        run(level, words, from, min(to - from, FIRST_LEVEL_STRIP));
    }
    if (unlikely(level->buffered))
        return buffered_cache_run(level->buffered, words, first, to, misses, level->next_miss);
    return level->next_miss;
}

static uint32_t data_key(struct first_level *level, uint64_t address)
{
    return line_key(&level->data.keys, address >> level->data.keys.shift);
}

bool first_level_invalidate(struct first_level *level, uint64_t address)
{
    if (unlikely(level->buffered))
        return buffered_cache_invalidate(level->buffered, address);
    const struct first_cache *cache = &level->data;
    uint32_t key = data_key(level, address), tag = SCRAMBLE(key, level->hint_bits);
    size_t first =
        (size_t)key_set(key, cache->keys.sets, cache->keys.reciprocal) * cache->set_stride;
    size_t slot = find_tag(level->tags, first, first + cache->set_stride, tag);
    if (slot == first + cache->set_stride)
        return false;
    level->hints[tag % (1U << level->hint_bits)] = level->tags[slot] = NO_HINT;
    level->stamps[slot] = NO_STAMP;
    return true;
}

bool first_level_has_been_near(struct first_level *level, uint64_t address)
{
    uint32_t key = data_key(level, address);
    return level->touched[SCRAMBLE(key, level->hint_bits) / 64];
}
