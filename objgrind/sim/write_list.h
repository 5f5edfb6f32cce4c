/* Picks out the words that write, with no branch on them. */
#pragma once

#include <immintrin.h>
#include <string.h>

#include "objgrind/base/access_word.h"
#include "objgrind/base/word_halves.h"

enum {
    WRITE_LIST_WORDS = 256
};

struct write_list {
    uint64_t bit_numbers[256]; /* Of each mask, a byte for each */
    uint8_t indices[WRITE_LIST_WORDS + 8];
};

/* On zeroed memory. */
static inline void write_list_init(struct write_list *list)
{
    for (unsigned mask = 1; mask < 256; mask++)
        list->bit_numbers[mask] = list->bit_numbers[mask & (mask - 1)] << 8 | __builtin_ctz(mask);
}

/* Gives the number of indices. Takes from 1 to WRITE_LIST_WORDS words, and reads up to 7 more. */
AVX2_CODE static inline size_t write_list_fill(struct write_list *list, const uint64_t *words,
                                               size_t count)
{
    const int to_sign = 63 - DATA_TAG_SHIFT - __builtin_ctz(DATA_TAG_MODIFIES);
    size_t listed = 0;
    uint64_t bases = 0;
    unsigned writes = 0;
    for (size_t i = 0; i < count; i += 8, bases += 0x0808080808080808) {
        __m256i high = split_eight_words(words + i).high;
        writes =
            _mm256_movemask_ps((__m256)_mm256_andnot_si256(high, _mm256_slli_epi32(high, to_sign)));
        uint64_t numbers = list->bit_numbers[writes] + bases;
        memcpy(list->indices + listed, &numbers, sizeof(numbers));
        listed += __builtin_popcount(writes);
    }
    return listed - __builtin_popcount(writes >> ((count - 1) % 8 + 1));
}
