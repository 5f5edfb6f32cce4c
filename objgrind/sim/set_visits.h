/* A look-up in one set of a lower cache, under each policy. The vector forms have no branch. */
#pragma once

#include <immintrin.h>

#include "objgrind/base/wide_vector.h"
#include "objgrind/sim/line_keys.h"
#include "objgrind/sim/replacement.h"

/* What all of a cache's sets have in common. */
struct set_rules {
    uint32_t ways;
    enum replacement replacement;
    struct way_tree tree;
    uint8_t way_numbers[2 * KEY_LANES]; /* 255 past the last way */
};

/* Under any other policy than LRU, lines stay in their ways, and each set has one of these. */
union set_state {
    set_history history;
    uint8_t lives[2 * KEY_LANES]; /* Times 16: how RRIP keeps it in vectors */
};

struct lower_set {
    uint32_t *tags; /* 0 is empty. Under LRU, the latest is first */
    union set_state *state;
    uint32_t stride; /* It is padded to whole vectors; the vector forms take one or two */
};

/* Finds the tag in a set or puts it there. Gives 0 unless it was there. */
typedef uint32_t visit_function(const struct set_rules *rules, struct lower_set set, uint32_t tag);

static inline uint32_t visit_lru_portable(const struct set_rules *rules, struct lower_set set,
                                          uint32_t tag)
{
    uint32_t carried = tag;
    for (uint32_t way = 0, ways = rules->ways; way < ways; way++) {
        uint32_t displaced = set.tags[way];
        set.tags[way] = carried;
        if (displaced == tag)
            return true;
        carried = displaced;
    }
    return false;
}

static inline uint32_t visit_by_history(const struct set_rules *rules, struct lower_set set,
                                        uint32_t tag)
{
    uint32_t way = 0;
    while (way < rules->ways && set.tags[way] && set.tags[way] != tag)
        way++;
    bool is_hit = way < rules->ways && set.tags[way];
    set.tags[history_use(&rules->tree, rules->replacement, rules->ways, &set.state->history, way,
                         is_hit)] = tag;
    return is_hit;
}

/* A bit for each way whose value, under its mask if there are masks, is `wanted`. */
AVX2_CODE static inline unsigned equal_ways(const uint32_t *values, const uint32_t *masks,
                                            uint32_t stride, uint32_t wanted)
{
    unsigned equal = 0;
#pragma GCC unroll 2
    for (unsigned i = 0; i < stride; i += KEY_LANES) {
        key_vector sought = (key_vector){0} + wanted;
        if (masks)
            sought &= *(const key_vector *)(masks + i);
        equal |= _mm256_movemask_ps((__m256)(*(const key_vector *)(values + i) == sought)) << i;
    }
    return equal;
}

AVX2_CODE static inline uint32_t visit_lru_avx2(const struct set_rules *rules, struct lower_set set,
                                                uint32_t tag)
{
    static const int32_t moves[4 * KEY_LANES] = {[0 ... 2 * KEY_LANES - 1] = -1};
    __m256i *vectors = (__m256i *)set.tags, carried = _mm256_set1_epi32(tag);
    unsigned equal = equal_ways(set.tags, NULL, set.stride, tag);
    const int32_t *moving =
        moves + 2 * KEY_LANES - 1 - (size_t)_tzcnt_u32(equal | 1U << (rules->ways - 1));
#pragma GCC unroll 2
    for (unsigned i = 0; i < set.stride / KEY_LANES; i++) {
        __m256i rotated =
            _mm256_permutevar8x32_epi32(vectors[i], _mm256_setr_epi32(7, 0, 1, 2, 3, 4, 5, 6));
        vectors[i] = (__m256i)_mm256_blendv_ps(
            (__m256)vectors[i], (__m256)_mm256_blend_epi32(rotated, carried, 1),
            _mm256_loadu_ps((const float *)moving + i * KEY_LANES));
        carried = rotated;
    }
    return equal;
}

AVX2_CODE static inline uint32_t visit_plru_avx2(const struct set_rules *rules,
                                                 struct lower_set set, uint32_t tag)
{
    const struct way_tree *tree = &rules->tree;
    unsigned equal = equal_ways(set.tags, NULL, set.stride, tag);
    unsigned victims =
        likely(set.tags[rules->ways - 1])
            ? equal_ways(tree->in_first_half, tree->divisions, set.stride, ~set.state->history)
            : equal_ways(set.tags, NULL, set.stride, 0);
    unsigned way = _tzcnt_u32(equal | victims << 2 * KEY_LANES) % (2 * KEY_LANES);
    set.state->history = plru_use(tree, set.state->history, way);
    set.tags[way] = tag;
    return equal;
}

AVX2_CODE static inline __m128i lowest_byte(__m128i bytes)
{
    return _mm_broadcastb_epi8(_mm_minpos_epu16(_mm_min_epu8(bytes, _mm_srli_epi16(bytes, 8))));
}

/* Every way loses as many as the one of the lowest rank has. */
static inline __m128i aged_lives(__m128i lives, __m128i lowest)
{
    return _mm_subs_epu8(lives, _mm_subs_epu8(lowest & _mm_set1_epi8(-16), _mm_set1_epi8(16)));
}

/*
 * Each way gets a rank: its lives plus one, or 0 if it has the tag, above its number. The lowest
 * is the way to use. No store's address depends on it, since that would hold up the next loads.
 */
AVX2_CODE static inline uint32_t visit_rrip_avx2(const struct set_rules *rules,
                                                 struct lower_set set, uint32_t tag)
{
    const __m128i life = _mm_set1_epi8(16);
    __m256i *vectors = (__m256i *)set.tags, wanted = _mm256_set1_epi32(tag);
    __m256i words = _mm256_cmpeq_epi32(vectors[0], wanted);
    __m128i equal =
        _mm_packs_epi32(_mm256_castsi256_si128(words), _mm256_extracti128_si256(words, 1));
    __m128i upper = _mm_setzero_si128();
    if (set.stride > KEY_LANES) {
        words = _mm256_cmpeq_epi32(vectors[1], wanted);
        upper = _mm_packs_epi32(_mm256_castsi256_si128(words), _mm256_extracti128_si256(words, 1));
    }
    equal = _mm_packs_epi16(equal, upper);
    __m128i *lives = (__m128i *)set.state->lives;
    __m128i ranks = _mm_andnot_si128(equal, _mm_add_epi8(*lives, life)) |
                    _mm_loadu_si128((const __m128i *)rules->way_numbers);
    __m128i lowest = lowest_byte(ranks);
    __m128i chosen = _mm_cmpeq_epi8(ranks, lowest);
    *lives = aged_lives(*lives, lowest) | (chosen & life) | (equal & _mm_set1_epi8(32));
    vectors[0] = _mm256_blendv_epi8(vectors[0], wanted, _mm256_cvtepi8_epi32(chosen));
    if (set.stride > KEY_LANES)
        vectors[1] =
            _mm256_blendv_epi8(vectors[1], wanted, _mm256_cvtepi8_epi32(_mm_srli_si128(chosen, 8)));
    return _mm_movemask_epi8(equal);
}

/* These two are for sets of one wide vector, and work as those above. */
AVX512_CODE static inline uint32_t visit_lru_avx512(const struct set_rules *rules,
                                                    struct lower_set set, uint32_t tag)
{
    __m512i tags = _mm512_loadu_si512(set.tags), wanted = _mm512_set1_epi32(tag);
    uint32_t equal = _mm512_cmpeq_epi32_mask(tags, wanted);
    __mmask16 moving = _blsmsk_u32(equal | 1U << (rules->ways - 1));
    _mm512_storeu_si512(set.tags, _mm512_mask_alignr_epi32(tags, moving, tags, wanted, 15));
    return equal;
}

AVX512_CODE static inline uint32_t visit_rrip_avx512(const struct set_rules *rules,
                                                     struct lower_set set, uint32_t tag)
{
    const __m128i life = _mm_set1_epi8(16);
    __m512i tags = _mm512_loadu_si512(set.tags), wanted = _mm512_set1_epi32(tag);
    __mmask16 equal = _mm512_cmpeq_epi32_mask(tags, wanted);
    __m128i *lives = (__m128i *)set.state->lives;
    __m128i numbers = _mm_loadu_si128((const __m128i *)rules->way_numbers);
    __m128i ranks = _mm_mask_mov_epi8(_mm_add_epi8(*lives, life) | numbers, equal, numbers);
    __m128i lowest = lowest_byte(ranks);
    __mmask16 chosen = _mm_cmpeq_epi8_mask(ranks, lowest);
    *lives = _mm_mask_mov_epi8(_mm_mask_mov_epi8(aged_lives(*lives, lowest), chosen, life), equal,
                               _mm_set1_epi8(48));
    _mm512_storeu_si512(set.tags, _mm512_mask_mov_epi32(tags, chosen, wanted));
    return equal;
}
