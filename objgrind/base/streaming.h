/* Stores that pass the caches by, for words that another core will read. Needs no libc. */
#pragma once

#include <emmintrin.h>
#include <stdint.h>

enum {
    LINE_WORDS = 8
};

/* `to` starts a line. Call _mm_sfence before the reader is told. */
static inline void stream_line(uint64_t *to, const uint64_t *from)
{
#pragma GCC unroll 4
    for (unsigned word = 0; word < LINE_WORDS; word += 2)
        _mm_stream_si128((__m128i *)(to + word), _mm_loadu_si128((const __m128i *)(from + word)));
}
