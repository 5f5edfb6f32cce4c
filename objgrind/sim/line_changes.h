/*
 * Lists the words of a strip that a first level must look up, with AVX-512. A word is left out if
 * it has the same line as the last word of its kind: that line is the newest already.
 */
#pragma once

#include <string.h>

#include "objgrind/sim/probes.h"

enum {
    FIRST_LEVEL_STRIP = 2048 /* Between checks of the stamps and ghosts */
};

struct strip {
    _Alignas(64) uint32_t probes[FIRST_LEVEL_STRIP + WIDE_LANES]; /* An odd one ends them */
    uint16_t places[FIRST_LEVEL_STRIP + WIDE_LANES]; /* Of their words, if some are left out */
};

typedef size_t list_function(struct strip *strip, const uint64_t *words, size_t count);

/* `kinds` has a bit for each fetch among these words and the vector before. */
AVX512_CODE ALWAYS_INLINE __mmask16 changing_lanes(wide_vector probes, wide_vector before,
                                                   uint32_t kinds)
{
    wide_vector unlike = kinds ^ (wide_vector)_mm512_srai_epi32((__m512i)probes, 31);
    /* If no earlier word is of its kind, it meets the first, which it cannot equal. */
    wide_vector earlier = (~unlike & ((1U << WIDE_LANES << LANE_NUMBERS) - 1)) | 1;
    wide_vector last = 31 - (wide_vector)_mm512_lzcnt_epi32((__m512i)earlier);
    /* No two odd probes count as equal. */
    return _mm512_cmpneq_epi32_mask(
        _mm512_min_epu32((__m512i)probes, _mm512_set1_epi32(ODD_PROBE - 1)),
        _mm512_permutex2var_epi32((__m512i)before, (__m512i)last, (__m512i)probes));
}

/* Gives their number. In one pass, the long chain from a word to its place would fill the queues.
 */
AVX512_CODE ALWAYS_INLINE size_t list_line_changes(struct strip *strip, const uint64_t *words,
                                                   size_t count)
{
    enum {
        PREFETCH_WORDS = 256
    };
    typedef uint16_t place_vector __attribute__((vector_size(32), aligned(2), may_alias));
    uint16_t kinds[1 + FIRST_LEVEL_STRIP / WIDE_LANES];
    kinds[0] = 0;
    for (size_t i = 0; i < count; i += WIDE_LANES) {
        __builtin_prefetch(words + i + PREFETCH_WORDS);
        __builtin_prefetch(words + i + PREFETCH_WORDS + WIDE_LANES / 2);
        kinds[1 + i / WIDE_LANES] = find_probes_avx512(words + i, strip->probes + i);
    }
    size_t listed = 0;
    wide_vector before = (wide_vector){0} + ODD_PROBE;
    place_vector places = __builtin_convertvector(LANE_NUMBERS, place_vector);
    for (size_t i = 0; i < count; i += WIDE_LANES, places += WIDE_LANES) {
        wide_vector probes = *(wide_vector *)&strip->probes[i];
        uint32_t two_kinds;
        memcpy(&two_kinds, &kinds[i / WIDE_LANES], sizeof(two_kinds));
        __mmask16 kept = changing_lanes(probes, before, two_kinds);
        if (unlikely(count - i < WIDE_LANES))
            kept &= first_lanes(count - i);
        *(wide_vector *)&strip->probes[listed] = keep_lanes(probes, kept);
        *(place_vector *)&strip->places[listed] =
            (place_vector)_mm256_mask_compress_epi16((__m256i)places, kept, (__m256i)places);
        listed += __builtin_popcount(kept);
        before = probes;
    }
    strip->probes[listed] = ODD_PROBE;
    return listed;
}
