/*
 * A probe is what a first level looks a word up by: a near key, with its top bit set for code and
 * its low bits hashed.
 */
#pragma once

#include <immintrin.h>

#include "objgrind/base/access_word.h"
#include "objgrind/base/word_halves.h"
#include "objgrind/sim/line_keys.h"

enum {
    PROBE_INDEX_BITS = 15, /* Its low bits choose its hint */
    USUAL_SETS = 64,
    USUAL_LINE_SHIFT = 6,
};

#define INSTRUCTION_PROBES (1U << 31)
/*
 * Of a word that needs a second line, or a far one. It would be code in the highest near line,
 * which counts as far; with 64-byte lines Valgrind puts none there.
 */
#define ODD_PROBE UINT32_MAX

enum {
    SCRAMBLED_BITS = (1 << PROBE_INDEX_BITS) - USUAL_SETS,
    /* One for each half of what lies above the index, since vectors multiply 16 bits fastest. */
    SCRAMBLE_FACTORS = 0x2bd1 << 16 | 0x4f1b,
};

/* Keeps the usual set's bits, parts large powers of two, and twice is the identity. */
static inline uint32_t scramble(uint32_t probe)
{
    uint32_t above = probe >> PROBE_INDEX_BITS;
    return probe ^
           ((above * SCRAMBLE_FACTORS + (above >> 16) * (SCRAMBLE_FACTORS >> 16)) & SCRAMBLED_BITS);
}

static inline __m128i scramble_four(__m128i probes)
{
    __m128i above = _mm_srli_epi32(probes, PROBE_INDEX_BITS);
    return probes ^ (_mm_madd_epi16(above, _mm_set1_epi32(SCRAMBLE_FACTORS)) &
                     _mm_set1_epi32(SCRAMBLED_BITS));
}

/* In the vector forms: */
enum {
    LINE_OFFSET = (1 << USUAL_LINE_SHIFT) - 1,
    FURTHER_GRANULES = 0x18, /* Of a fetch word's low half */
};
/* Of a data word's high half, with its size turned to the bottom: far bits make it a huge one. */
#define SIZE_AND_FAR_BITS 0xffffe01f

struct probe_rules {
    unsigned instruction_shift, data_shift;
    /* Constants, which GCC would otherwise build anew for every vector of words. */
    key_vector kind, factors, scrambled_bits, offset, turn, size_and_far, granules;
};

static inline void probe_rules_init(struct probe_rules *rules, unsigned instruction_shift,
                                    unsigned data_shift)
{
    const key_vector all = {0}, lanes = {0, 1, 2, 3, 0, 1, 2, 3};
    *rules = (struct probe_rules){instruction_shift,
                                  data_shift,
                                  .kind = all + INSTRUCTION_PROBES,
                                  .factors = all + SCRAMBLE_FACTORS,
                                  .scrambled_bits = all + SCRAMBLED_BITS,
                                  .offset = all + LINE_OFFSET,
                                  .turn = lanes * 0x04040404 + 0x02010003,
                                  .size_and_far = all + SIZE_AND_FAR_BITS,
                                  .granules = all + FURTHER_GRANULES};
}

struct line_span {
    uint64_t first, last;
};

static inline struct line_span word_lines(const struct probe_rules *rules, uint64_t word)
{
    if (word_is_fetch(word))
        return (struct line_span){fetch_address(word) >> rules->instruction_shift,
                                  fetch_last_address(word) >> rules->instruction_shift};
    return (struct line_span){data_address(word) >> rules->data_shift,
                              data_last_address(word) >> rules->data_shift};
}

/* Turns KEY_LANES words into probes. */
typedef void probe_function(const struct probe_rules *rules, const uint64_t *words,
                            uint32_t *probes);

static inline void find_probes_portable(const struct probe_rules *rules, const uint64_t *words,
                                        uint32_t *probes)
{
    for (size_t i = 0; i < KEY_LANES; i++) {
        struct line_span lines = word_lines(rules, words[i]);
        uint32_t probe = lines.first | (word_is_fetch(words[i]) ? INSTRUCTION_PROBES : 0);
        bool is_plain = lines.first % FAR_KEYS == lines.last && probe < NO_LINE_KEY;
        probes[i] = is_plain ? scramble(probe) : ODD_PROBE;
    }
}

AVX2_CODE static inline key_vector scramble_eight(const struct probe_rules *rules,
                                                  key_vector probes)
{
    __m256i above = (__m256i)(probes >> PROBE_INDEX_BITS);
    return probes ^
           ((key_vector)_mm256_madd_epi16(above, (__m256i)rules->factors) & rules->scrambled_bits);
}

AVX2_CODE static inline key_vector by_kind(key_vector high, key_vector data, key_vector fetch)
{
    return (key_vector)_mm256_blendv_ps((__m256)data, (__m256)fetch, (__m256)high);
}

AVX2_CODE static inline void find_any_probes_avx2(const struct probe_rules *rules,
                                                  const uint64_t *words, uint32_t *probes)
{
    const key_vector all = {0};
    struct eight_halves halves = split_eight_words(words);
    key_vector low = (key_vector)halves.low, high = (key_vector)halves.high;
    key_vector shift = by_kind(high, all + rules->data_shift, all + rules->instruction_shift);
    key_vector top = high & by_kind(high, all + (uint32_t)(data_address(~0ULL) >> 32),
                                    all + (uint32_t)(fetch_address(~0ULL) >> 32));
    key_vector start = by_kind(high, low, low & -FETCH_GRANULE);
    key_vector reach = by_kind(high, (high >> 24) % ACCESS_MAX_BYTES, (low & rules->granules) << 2);
    key_vector probe = start >> shift | top << (32 - shift) | (high & rules->kind);
    key_vector beyond = (start ^ (start + reach)) >> shift | top >> (shift - 1);
    *(key_vector *)probes = scramble_eight(rules, probe) | (beyond != 0) | (probe >= NO_LINE_KEY);
}

/* For lines of the usual size. */
AVX2_CODE static inline void find_probes_avx2(const struct probe_rules *rules,
                                              const uint64_t *words, uint32_t *probes)
{
    struct eight_halves halves = split_eight_words(words);
    key_vector low = (key_vector)halves.low, high = (key_vector)halves.high;
    key_vector probe = low >> 6 | high << 26 | (high & rules->kind);
    key_vector size =
        (key_vector)_mm256_shuffle_epi8((__m256i)high, (__m256i)rules->turn) & rules->size_and_far;
    key_vector reach = by_kind(high, size, (low & rules->granules) << 2);
    key_vector last = (low & rules->offset) + reach;
    *(key_vector *)probes = scramble_eight(rules, probe) | (last > rules->offset);
}

/* Likewise, for WIDE_LANES words. Gives a bit for each fetch. */
AVX512_CODE static inline __mmask16 find_probes_avx512(const uint64_t *words, uint32_t *probes)
{
    struct word_halves halves = split_words(words);
    wide_vector low = halves.low, high = halves.high;
    __mmask16 fetches = _mm512_movepi32_mask((__m512i)high);
    wide_vector probe = (wide_vector)_mm512_shrdi_epi32((__m512i)low, (__m512i)high, 6) |
                        (high & INSTRUCTION_PROBES);
    wide_vector size = (high << 8 | high >> 24) & SIZE_AND_FAR_BITS;
    __m512i reach =
        _mm512_mask_slli_epi32((__m512i)size, fetches, (__m512i)(low & FURTHER_GRANULES), 2);
    probe ^= (wide_vector)_mm512_madd_epi16((__m512i)(probe >> PROBE_INDEX_BITS),
                                            _mm512_set1_epi32(SCRAMBLE_FACTORS)) &
             SCRAMBLED_BITS;
    __mmask16 plain = _mm512_cmple_epu32_mask(reach, (__m512i)(~low & LINE_OFFSET));
    _mm512_storeu_si512(probes,
                        _mm512_mask_mov_epi32(_mm512_set1_epi32(ODD_PROBE), plain, (__m512i)probe));
    return fetches;
}
