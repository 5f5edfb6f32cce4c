#include "objgrind/sim/strip_runs.h"

#include <string.h>

#include "objgrind/sim/wide_set.h"

enum {
    HIT_GROUP = 4,
    /* In words. A probe that has only just been stored in a vector is slow to load. */
    PROBES_AHEAD = 128,
    PREFETCH_DISTANCE = 512,
    MISSES_AHEAD = 64,
};

/* In registers, since long displacements and constants would halve the rate of decoding. */
struct hit_tables {
    const uint32_t *hints;
    stamp_t *stamps;
    size_t above_index;
};

/* Where the line is. If its hint does not know, there are bits above the index. */
static inline uint32_t hinted_slot(const uint32_t *hints, uint32_t probe)
{
    return hints[probe % FIRST_LEVEL_SLOTS] ^ probe;
}

/* The same for two probes. */
typedef void slots_function(struct hit_tables tables, const uint32_t *probes, size_t *slots);

static inline void find_slots_portable(struct hit_tables tables, const uint32_t *probes,
                                       size_t *slots)
{
    for (unsigned i = 0; i < 2; i++)
        slots[i] = hinted_slot(tables.hints, probes[i]);
}

/* GCC takes half as many instructions again. */
static inline void find_slots_avx2(struct hit_tables tables, const uint32_t *probes, size_t *slots)
{
    size_t index;
    __asm__ volatile(
        "mov %[pair], %[first]\n\t"
        "rorx $32, %[first], %[second]\n\t"
        "andn %k[first], %k[above], %k[index]\n\t"
        "xor (%[hints], %[index], 4), %k[first]\n\t"
        "andn %k[second], %k[above], %k[index]\n\t"
        "xor (%[hints], %[index], 4), %k[second]"
        : [first] "=&r"(slots[0]), [second] "=&r"(slots[1]), [index] "=&r"(index)
        : [pair] "m"(*probes), [hints] "r"(tables.hints), [above] "r"(tables.above_index)
        : "memory");
}

/* What a variant fixes at compile time. */
struct variant {
    probe_function *find_probes;
    slots_function *find_slots;
    find_function *find;              /* In the data cache */
    replace_function *replace;        /* Likewise */
    uint32_t data_stride;             /* If not 0, the data cache has the usual sets */
    replace_function *replace_oldest; /* For instructions in sets of the same stride */
    list_function *list_changes;      /* If not NULL, it stands in for `find_probes` */
};

ALWAYS_INLINE enum miss_class classify(struct first_level *level, uint32_t tag, stamp_t now)
{
    enum miss_class class = ghosts_recall(&level->ghosts, tag, now);
    uint64_t *touched = &level->touched[tag / 64];
    if (class != MISS_COLD)
        return class;
    if (likely(*touched >> tag % 64 & 1))
        return MISS_CAPACITY;
    *touched |= 1ULL << tag % 64;
    return MISS_COLD;
}

ALWAYS_INLINE struct cache_set set_by_tag(struct first_level *level, struct variant variant,
                                          bool is_fetch, uint32_t tag)
{
    if (!is_fetch && variant.data_stride) {
        size_t first = (size_t)(tag % USUAL_SETS) * variant.data_stride;
        return (struct cache_set){level->tags + first, level->stamps + first, &level->queue,
                                  .stride = variant.data_stride};
    }
    uint32_t key = scramble(tag) ^ (is_fetch ? INSTRUCTION_PROBES : 0);
    return set_of(level, is_fetch ? &level->instructions : &level->data, key);
}

ALWAYS_INLINE void set_hint(struct first_level *level, bool is_near, uint32_t tag, size_t slot)
{
    if (is_near)
        level->hints[tag % FIRST_LEVEL_SLOTS] = tag ^ slot;
    else
        level->far_hints[tag % FIRST_LEVEL_SLOTS] = slot;
}

/* A way's tag is its line's probe, or for a far line what would be that. */
ALWAYS_INLINE enum miss_class look_up(struct first_level *level, struct variant variant,
                                      bool is_fetch, bool is_near, uint32_t tag, stamp_t now)
{
    struct cache_set set = set_by_tag(level, variant, is_fetch, tag);
    bool is_like_data = !is_fetch || set.stride == variant.data_stride;
    size_t first_slot = set.tags - level->tags;
    size_t way = is_like_data ? variant.find(set, tag) : find_portable(set, tag);
    if (unlikely(way != set.stride)) {
        set.stamps[way] = now;
        set_hint(level, is_near, tag, first_slot + way);
        return NO_MISS;
    }
    struct victim victim = !is_fetch                      ? variant.replace(set, tag, now)
                           : is_like_data && !set.is_plru ? variant.replace_oldest(set, tag, now)
                                                          : replace_portable(set, tag, now);
    level->hints[victim.tag % FIRST_LEVEL_SLOTS] = NO_HINT;
    set_hint(level, is_near, tag, first_slot + victim.way);
    if (is_fetch)
        return MISS_CAPACITY;
    ghosts_add(&level->ghosts, victim.tag, victim.stamp, now);
    return classify(level, tag, now);
}

typedef enum miss_class look_up_function(struct first_level *level, bool is_fetch, bool is_near,
                                         uint32_t tag, stamp_t now);

/* Any word at all. Each of its lines takes a time; gives the last. */
ALWAYS_INLINE int32_t run_word(struct first_level *level, look_up_function *look_up_any,
                               uint64_t word, size_t index, int32_t now)
{
    bool is_fetch = word_is_fetch(word), missed = false;
    struct line_span lines = word_lines(&level->probe_rules, word);
    for (uint64_t line = lines.first; line <= lines.last; line++, now++) {
        uint32_t key = !is_fetch ? line_key(&level->data.keys, line)
                       : line < NO_LINE_KEY - INSTRUCTION_PROBES
                           ? line
                           : line_keys_far(&level->instructions.keys, line);
        uint32_t tag = scramble(key ^ (is_fetch ? INSTRUCTION_PROBES : 0));
        uint32_t slot = hinted_slot(level->hints, tag);
        if (likely(key < FAR_KEYS && slot < FIRST_LEVEL_SLOTS)) {
            level->stamps[slot] = now;
            continue;
        }
        enum miss_class class = look_up_any(level, is_fetch, key < FAR_KEYS, tag, now);
        if (class != NO_MISS && (is_fetch || !missed))
            *level->next_miss++ = (struct miss){index, class, is_fetch ? line - lines.first : 0};
        missed |= class != NO_MISS;
    }
    return now - 1;
}

/* Stamps the word's line, if it is far data in one line that its hint knows. */
ALWAYS_INLINE bool hit_far_data(struct first_level *level, uint64_t word, stamp_t now)
{
    uint64_t line = data_address(word) >> level->data.keys.shift;
    const struct far_region *region = recent_region(&level->data.keys, line);
    if (word_is_fetch(word) || line < FAR_KEYS || line - region->first_line >= region->lines ||
        line != data_last_address(word) >> level->data.keys.shift)
        return false;
    uint32_t tag = scramble(region->first_key + (line - region->first_line));
    size_t slot = level->far_hints[tag % FIRST_LEVEL_SLOTS];
    if (level->tags[slot] != tag || slot >= level->data.slot_count)
        return false;
    level->stamps[slot] = now;
    return true;
}

/* Stamps lines until a hint does not know one; false then. Loads and stores go fastest in groups.
 */
ALWAYS_INLINE bool hit_group(struct hit_tables tables, struct variant variant,
                             const uint32_t *probes, size_t *now)
{
    size_t slots[HIT_GROUP];
    variant.find_slots(tables, probes, slots);
    variant.find_slots(tables, probes + 2, slots + 2);
#pragma GCC unroll 4
    for (unsigned i = 0; i < HIT_GROUP; i++) {
        if (unlikely(slots[i] & tables.above_index))
            return false;
        tables.stamps[slots[i]] = *now;
        __asm__ volatile("inc %0" : "+r"(*now) : : "memory"); /* Keeps it in one register */
    }
    return true;
}

/* Works out a strip's probes. Most are done between hits, which leave the vector units idle. */
struct prober {
    struct probe_rules rules;
    uintptr_t origin; /* Plus twice a probe's address, its word's */
    uint32_t *next, *end;
    const uint64_t *coming_words; /* Used in place of the rest where changes are listed */
};

ALWAYS_INLINE void find_probes(struct prober *prober, struct variant variant, uint32_t *probes)
{
    const uint64_t *words = (const uint64_t *)(prober->origin + 2 * (uintptr_t)probes);
    __builtin_prefetch(words + PREFETCH_DISTANCE);
    variant.find_probes(&prober->rules, words, probes);
}

ALWAYS_INLINE void find_more_probes(struct prober *prober, struct variant variant)
{
    if (variant.list_changes) {
        /* All are known, so this brings the next strip's words from memory instead. */
        __builtin_prefetch(prober->coming_words, 0, 2);
        __builtin_prefetch(prober->coming_words + 8, 0, 2);
        prober->coming_words += 16;
    } else if (likely(prober->next < prober->end)) {
        find_probes(prober, variant, prober->next);
        prober->next += KEY_LANES;
    }
}

/* The last vector is done at once, since the odd probe that ends the strip may lie in it. */
ALWAYS_INLINE struct prober start_probing(struct first_level *level, struct variant variant,
                                          const uint64_t *words, size_t count)
{
    struct prober prober = {.rules = level->probe_rules,
                            .origin = (uintptr_t)words - 2 * (uintptr_t)level->strip.probes,
                            .next = level->strip.probes,
                            .end = level->strip.probes + (count - 1) / KEY_LANES * KEY_LANES};
    while (prober.next < min(prober.end, level->strip.probes + PROBES_AHEAD))
        find_more_probes(&prober, variant);
    find_probes(&prober, variant, prober.end);
    level->strip.probes[count] = ODD_PROBE;
    return prober;
}

/* In one store. Another core may have read the list's last contents. */
ALWAYS_INLINE void add_data_miss(struct first_level *level, size_t index, enum miss_class class,
                                 uint64_t probe)
{
    struct miss *miss = level->next_miss++;
    prefetch_for_writing(miss + MISSES_AHEAD);
    memcpy(miss, &(uint64_t){index | class << 16 | (probe | PART_IS_PROBE) << 32}, sizeof(*miss));
}

ALWAYS_INLINE size_t place_of(const struct first_level *level, struct variant variant, size_t probe)
{
    return variant.list_changes ? level->strip.places[probe] : probe;
}

ALWAYS_INLINE void run_strip(struct first_level *level, struct variant variant,
                             look_up_function *look_up_any, const uint64_t *words, size_t from,
                             size_t count)
{
    struct prober prober = {.coming_words = words + from + count};
    if (variant.list_changes)
        count = variant.list_changes(&level->strip, words + from, count);
    else
        prober = start_probing(level, variant, words + from, count);
    size_t now = level->now, start = now; /* Probe i has the time start + i */
    for (;; now++) {
        struct hit_tables tables = {level->hints, level->stamps, -(size_t)FIRST_LEVEL_SLOTS};
        __asm__("" : "+r"(tables.hints), "+r"(tables.stamps), "+r"(tables.above_index));
        for (const uint32_t *probes = level->strip.probes + (now - start);;
             probes += 2 * HIT_GROUP) {
            find_more_probes(&prober, variant);
            if (!hit_group(tables, variant, probes, &now) ||
                !hit_group(tables, variant, probes + HIT_GROUP, &now))
                break;
        }
        size_t i = now - start;
        uint32_t probe = level->strip.probes[i];
        if (likely(probe < INSTRUCTION_PROBES)) {
            enum miss_class class = look_up(level, variant, false, true, probe, now);
            if (likely(class != NO_MISS))
                add_data_miss(level, from + place_of(level, variant, i), class, probe);
            continue;
        }
        if (i == count)
            break;
        size_t word = from + place_of(level, variant, i);
        if (probe == ODD_PROBE && hit_far_data(level, words[word], now))
            continue;
        now = run_word(level, look_up_any, words[word], word, now);
        start = now - i;
    }
    level->now = now;
}

#define DEFINE_VARIANT(name, attributes, ...)                                                      \
    attributes NEVER_INLINE static enum miss_class name##_look_up(                                 \
        struct first_level *level, bool is_fetch, bool is_near, uint32_t tag, stamp_t now)         \
    {                                                                                              \
        return look_up(level, (struct variant){__VA_ARGS__}, is_fetch, is_near, tag, now);         \
    }                                                                                              \
    attributes static void name(struct first_level *level, const uint64_t *words, size_t from,     \
                                size_t count)                                                      \
    {                                                                                              \
        run_strip(level, (struct variant){__VA_ARGS__}, name##_look_up, words, from, count);       \
    }

/* Nearly every real core has 64 sets of 8 to 16 lines of 64 bytes. */
DEFINE_VARIANT(run_portable, PORTABLE_VARIANT, find_probes_portable, find_slots_portable,
               find_portable, replace_portable, 0, replace_portable, NULL)
DEFINE_VARIANT(run_any_lines, AVX2_VARIANT, find_any_probes_avx2, find_slots_avx2, find_portable,
               replace_portable, 0, replace_portable, NULL)
DEFINE_VARIANT(run_avx2, AVX2_VARIANT, find_probes_avx2, find_slots_avx2, find_portable,
               replace_portable, 0, replace_portable, NULL)
DEFINE_VARIANT(run_8_ways, AVX2_VARIANT, find_probes_avx2, find_slots_avx2, find_avx2,
               replace_oldest_avx2, 8, replace_oldest_avx2, NULL)
DEFINE_VARIANT(run_8_in_tree, AVX2_VARIANT, find_probes_avx2, find_slots_avx2, find_avx2,
               replace_in_tree_of_8, 8, replace_oldest_avx2, NULL)
DEFINE_VARIANT(run_16_ways, AVX2_VARIANT, find_probes_avx2, find_slots_avx2, find_avx2,
               replace_oldest_avx2, 16, replace_oldest_avx2, NULL)
DEFINE_VARIANT(run_8_ways_avx512, AVX512_VARIANT, NULL, find_slots_avx2, find_avx2,
               replace_oldest_avx2, 8, replace_oldest_avx2, list_line_changes)
DEFINE_VARIANT(run_8_in_tree_avx512, AVX512_VARIANT, NULL, find_slots_avx2, find_avx2,
               replace_in_tree_of_8, 8, replace_oldest_avx2, list_line_changes)
DEFINE_VARIANT(run_16_ways_avx512, AVX512_VARIANT, NULL, find_slots_avx2, find_avx512,
               replace_oldest_avx512, 16, replace_oldest_avx512, list_line_changes)

strip_function *best_strip_function(const struct first_level *level)
{
    if (level->vectors == VECTORS_PORTABLE)
        return run_portable;
    if (level->data.keys.shift != USUAL_LINE_SHIFT ||
        level->instructions.keys.shift != USUAL_LINE_SHIFT)
        return run_any_lines;
    if (level->data.keys.sets != USUAL_SETS || level->data.set_stride > 16)
        return run_avx2;
    bool is_wide = level->vectors == VECTORS_AVX512;
    if (level->data.is_plru && level->data.ways != 8)
        return run_avx2;
    if (level->data.is_plru)
        return is_wide ? run_8_in_tree_avx512 : run_8_in_tree;
    if (level->data.set_stride == 8)
        return is_wide ? run_8_ways_avx512 : run_8_ways;
    return is_wide ? run_16_ways_avx512 : run_16_ways;
}
