/* Parts a row of 64-bit words into a vector of low halves and one of high halves, in order. */
#pragma once

#include "objgrind/base/wide_vector.h"

struct eight_halves {
    __m256i low, high;
};

AVX2_CODE static inline struct eight_halves split_eight_words(const uint64_t *words)
{
    const float *pairs = (const float *)words;
    __m256 a = _mm256_loadu2_m128(pairs + 8, pairs), b = _mm256_loadu2_m128(pairs + 12, pairs + 4);
    return (struct eight_halves){(__m256i)_mm256_shuffle_ps(a, b, 0x88),
                                 (__m256i)_mm256_shuffle_ps(a, b, 0xdd)};
}

struct word_halves {
    wide_vector low, high;
};

/* Of WIDE_LANES words. */
AVX512_CODE static inline struct word_halves split_words(const uint64_t *words)
{
    __m512i first = _mm512_loadu_si512(words), second = _mm512_loadu_si512(words + WIDE_LANES / 2);
    __asm__("" : "+v"(first), "+v"(second)); /* Or GCC loads them for each shuffle */
    return (struct word_halves){
        (wide_vector)_mm512_permutex2var_epi32(first, (__m512i)(2 * LANE_NUMBERS), second),
        (wide_vector)_mm512_permutex2var_epi32(first, (__m512i)(2 * LANE_NUMBERS + 1), second)};
}
