#include "objgrind/sim/first_level.h"

#include <string.h>

#include "objgrind/base/cpu.h"
#include "objgrind/base/memory.h"
#include "objgrind/sim/buffered_cache.h"
#include "objgrind/sim/restamp.h"
#include "objgrind/sim/stamped_set.h"

enum {
    LANES = STAMP_LANES,
    USUAL_HINT_BITS = 13,
    USUAL_SETS = 64,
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
    level->last_stamp = PADDING_STAMP - MAX_MISSES_PER_WORD * FIRST_LEVEL_STRIP;
    level->most_ghosts = 4 * level->data.slot_count + 2048;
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

/* Keeps the usual set's bits, parts large powers of two, and twice is the identity. */
#define SCRAMBLE(probe, bits)                                                                      \
    ((probe) ^ (((probe) >> (bits)) * 0x9e3779b1U >> (32 - (bits)) & -(uint32_t)USUAL_SETS))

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

typedef void probe_function(struct first_level *level, const uint64_t *words, size_t count,
                            unsigned bits);

static inline void find_probes_portable(struct first_level *level, const uint64_t *words,
                                        size_t count, unsigned bits)
{
    for (size_t i = 0; i < count; i++) {
        struct lines lines = lines_of(level, words[i]);
        uint32_t probe = lines.first | (word_is_fetch(words[i]) ? INSTRUCTION_PROBES : 0);
        bool is_plain = lines.first % FAR_KEYS == lines.last && probe < NO_LINE_KEY;
        level->strip[i] = is_plain ? SCRAMBLE(probe, bits) : ODD_PROBE;
    }
}

/* For lines of 64 bytes. */
AVX2_CODE static inline void find_probes_avx2(struct first_level *level, const uint64_t *words,
                                              size_t count, unsigned bits)
{
    typedef uint32_t lanes __attribute__((vector_size(32), may_alias));
    typedef int32_t signed_lanes __attribute__((vector_size(32)));
    __m256i farthest = {0};
    for (size_t i = 0; i < count; i += LANES) {
        const float *pairs = (const float *)(words + i);
        __m256 a = _mm256_loadu2_m128(pairs + 8, pairs),
               b = _mm256_loadu2_m128(pairs + 12, pairs + 4);
        lanes low = (lanes)_mm256_shuffle_ps(a, b, 0x88),
              high = (lanes)_mm256_shuffle_ps(a, b, 0xdd);
        lanes kind_and_far = high & (INSTRUCTION_PROBES | 0xffffe0);
        lanes probe = low >> 6 | high << 26 | (high & INSTRUCTION_PROBES);
        lanes reach = (lanes)_mm256_blendv_ps((__m256)(high >> 24 & 31),
                                              (__m256)((low & 0x18) << 2), (__m256)high);
        lanes odd = (lanes)((signed_lanes)((low & 63) + reach) > 63);
        *(lanes *)(level->strip + i) = SCRAMBLE(probe, bits) | odd;
        farthest = _mm256_max_epi32(farthest, (__m256i)kind_and_far);
    }
    if (unlikely(!_mm256_testz_si256(farthest, farthest)))
        find_probes_portable(level, words, count, bits);
}

/* What a variant fixes at compile time. */
struct variant {
    probe_function *find_probes;
    find_function *find;       /* In the data cache */
    replace_function *replace; /* Likewise */
    uint32_t data_stride;      /* If not 0, the data cache has the usual sets and hints */
};

ALWAYS_INLINE unsigned hint_bits(const struct first_level *level, struct variant variant)
{
    return variant.data_stride ? USUAL_HINT_BITS : level->hint_bits;
}

static inline struct cache_set set_of(struct first_level *level, const struct first_cache *cache,
                                      uint32_t key)
{
    size_t first =
        cache->first_slot +
        (size_t)key_set(key, cache->keys.sets, cache->keys.reciprocal) * cache->set_stride;
    return (struct cache_set){level->tags + first, level->stamps + first, cache->ways,
                              cache->set_stride, cache->is_plru};
}

ALWAYS_INLINE enum miss_class classify(struct first_level *level, uint32_t tag, stamp_t now)
{
    if (ghosts_recall(&level->ghosts, tag, now))
        return MISS_CONFLICT;
    uint64_t *touched = &level->touched[tag / 64], before = *touched;
    *touched = before | 1ULL << tag % 64;
    return MISS_COLD + (before >> tag % 64 & 1);
}

/* A way's tag is its line's probe, or for a far line what would be that. */
ALWAYS_INLINE enum miss_class look_up(struct first_level *level, struct variant variant,
                                      bool is_fetch, bool is_near, uint32_t tag, stamp_t now)
{
    unsigned bits = hint_bits(level, variant);
    uint32_t mask = (1U << bits) - 1;
    struct cache_set set;
    if (is_fetch || !variant.data_stride) {
        set = set_of(level, is_fetch ? &level->instructions : &level->data,
                     SCRAMBLE(tag, bits) ^ (is_fetch ? INSTRUCTION_PROBES : 0));
    } else {
        size_t first = (size_t)(tag % USUAL_SETS) * variant.data_stride;
        set = (struct cache_set){level->tags + first, level->stamps + first,
                                 .stride = variant.data_stride};
    }
    size_t way = (is_fetch ? find_portable : variant.find)(set, tag);
    enum miss_class class = NO_MISS;
    if (likely(way == set.stride)) {
        class = is_fetch ? MISS_CAPACITY : classify(level, tag, now);
        struct victim victim = (is_fetch ? replace_portable : variant.replace)(set, tag, now);
        level->hints[victim.tag & mask] = NO_HINT;
        if (!is_fetch)
            ghosts_add(&level->ghosts, victim.tag, victim.stamp, now);
        way = victim.way;
    } else {
        set.stamps[way] = now;
    }
    if (likely(is_near))
        level->hints[tag & mask] = tag ^ (set.tags - level->tags + way);
    return class;
}

/* In registers, since long displacements and constants would halve the rate of decoding. */
struct hit_tables {
    const uint32_t *hints;
    stamp_t *stamps;
    size_t mask;
};

/* Stamps the line if its hint knows where it is. */
ALWAYS_INLINE bool hit_by_hint(struct hit_tables tables, size_t probe, stamp_t now)
{
    size_t slot = tables.hints[probe & tables.mask] ^ probe;
    if (unlikely(slot > tables.mask))
        return false;
    tables.stamps[slot] = now;
    return true;
}

/* Any word at all. Each of its lines takes a time; gives the last. */
ALWAYS_INLINE int32_t run_word(struct first_level *level, struct variant variant, uint64_t word,
                               size_t index, int32_t now)
{
    bool is_fetch = word_is_fetch(word), missed = false;
    struct lines lines = lines_of(level, word);
    unsigned bits = hint_bits(level, variant);
    for (uint64_t line = lines.first; line <= lines.last; line++, now++) {
        uint32_t key = !is_fetch ? line_key(&level->data.keys, line)
                       : line < NO_LINE_KEY - INSTRUCTION_PROBES
                           ? line
                           : line_keys_far(&level->instructions.keys, line);
        uint32_t tag = SCRAMBLE(key ^ (is_fetch ? INSTRUCTION_PROBES : 0), bits);
        if (key < FAR_KEYS &&
            hit_by_hint((struct hit_tables){level->hints, level->stamps, (1U << bits) - 1}, tag,
                        now))
            continue;
        enum miss_class class = look_up(level, variant, is_fetch, key < FAR_KEYS, tag, now);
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
    unsigned bits = hint_bits(level, variant);
    variant.find_probes(level, words + from, count, bits);
    struct hit_tables tables = {level->hints, level->stamps, (1U << bits) - 1};
    __asm__("" : "+r"(tables.hints), "+r"(tables.stamps), "+r"(tables.mask));
    ptrdiff_t now = level->now, start = now; /* Word i has the time start + i */
    struct miss *next_miss = level->next_miss;
    /* Plus twice a probe's address, the word a strip later. All at once, they would stall. */
    uintptr_t ahead = (uintptr_t)(words + from) + FIRST_LEVEL_STRIP * sizeof(*words) -
                      2 * (uintptr_t)level->strip;
    level->strip[count] = ODD_PROBE;
    for (;; now++) {
        /* The odd probe at the end stops this. The empty asm keeps `now` from being recomputed. */
        const uint32_t *probes = level->strip + (now - start);
#define HIT(i)                                                                                     \
    (hit_by_hint(tables, probes[i], now) && ({                                                     \
         now++;                                                                                    \
         __asm__("" : "+r"(now));                                                                  \
         1;                                                                                        \
     }))
        while (
            likely(HIT(0) && HIT(1) && HIT(2) && HIT(3) && HIT(4) && HIT(5) && HIT(6) && HIT(7))) {
            __builtin_prefetch((const void *)(ahead + 2 * (uintptr_t)probes));
            probes += 8;
        }
        __builtin_prefetch((const void *)(ahead + 2 * (uintptr_t)probes));
#undef HIT
        size_t i = now - start;
        uint32_t probe = level->strip[i];
        if (likely(probe < INSTRUCTION_PROBES)) {
            enum miss_class class = look_up(level, variant, false, true, probe, now);
            if (likely(class != NO_MISS))
                memcpy(next_miss++, &(uint64_t){(from + i) | class << 16}, sizeof(*next_miss));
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

/* Nearly every real core has 64 sets of 8 to 16 lines of 64 bytes. */
DEFINE_VARIANT(run_portable, PORTABLE_VARIANT, find_probes_portable, find_portable,
               replace_portable, 0)
DEFINE_VARIANT(run_avx2, AVX2_VARIANT, find_probes_avx2, find_portable, replace_portable, 0)
DEFINE_VARIANT(run_8_ways, AVX2_VARIANT, find_probes_avx2, find_avx2, replace_oldest_avx2, 8)
DEFINE_VARIANT(run_8_in_tree, AVX2_VARIANT, find_probes_avx2, find_avx2, replace_in_tree_of_8, 8)
DEFINE_VARIANT(run_16_ways, AVX2_VARIANT, find_probes_avx2, find_avx2, replace_oldest_avx2, 16)

static __typeof__(run_portable) *best_variant(const struct first_level *level)
{
    if (!level->use_avx2 || level->data.keys.shift != 6 || level->instructions.keys.shift != 6)
        return run_portable;
    if (level->hint_bits != USUAL_HINT_BITS || level->data.keys.sets != USUAL_SETS ||
        level->data.set_stride > 16)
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
        ghosts_tidy(&level->ghosts);
        if (level->now >= level->last_stamp || level->ghosts.count >= level->most_ghosts)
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
    uint32_t key = data_key(level, address), tag = SCRAMBLE(key, level->hint_bits);
    struct cache_set set = set_of(level, &level->data, key);
    size_t way = find_portable(set, tag);
    if (way == set.stride)
        return false;
    level->hints[tag % (1U << level->hint_bits)] = set.tags[way] = NO_HINT;
    set.stamps[way] = NO_STAMP;
    return true;
}

bool first_level_has_been_near(struct first_level *level, uint64_t address)
{
    uint32_t key = data_key(level, address);
    return level->touched[SCRAMBLE(key, level->hint_bits) / 64];
}
