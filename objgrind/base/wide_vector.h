/* Sixteen 32-bit lanes, for the AVX-512 variants. */
#pragma once

#include <immintrin.h>
#include <stdint.h>

#include "objgrind/base/cpu.h"

typedef uint32_t wide_vector __attribute__((vector_size(64), aligned(4), may_alias));
enum {
    WIDE_LANES = sizeof(wide_vector) / sizeof(uint32_t)
};
#define LANE_NUMBERS ((wide_vector){0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15})

AVX512_CODE static inline __mmask16 first_lanes(size_t count)
{
    return _bzhi_u32(UINT16_MAX, count);
}

/* Moves them to the front. The other lanes stay as they were. */
AVX512_CODE static inline wide_vector keep_lanes(wide_vector values, __mmask16 kept)
{
    return (wide_vector)_mm512_mask_compress_epi32((__m512i)values, kept, (__m512i)values);
}
