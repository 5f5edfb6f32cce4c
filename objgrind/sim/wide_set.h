/*
 * LRU in sets of one AVX-512 vector. While misses keep to one set, as in a walk down a column, each
 * search for the oldest way would wait for the last. So the ways are then sorted once for many.
 */
#pragma once

#include "objgrind/base/wide_vector.h"
#include "objgrind/sim/stamped_set.h"

enum {
    MISSES_BEFORE_QUEUEING = 8
};

/* Four bits for each way, the oldest lowest. */
AVX512_CODE ALWAYS_INLINE uint64_t sort_ways(wide_vector ages)
{
    uint32_t listed[WIDE_LANES];
    *(wide_vector *)listed = ages;
    __asm__("" : "+m"(listed)); /* Loads are cheaper than taking the vector apart */
    wide_vector older[2] = {0};
#pragma GCC unroll 16
    for (unsigned way = 0; way < WIDE_LANES; way++)
        older[way % 2] += (listed[way] - ages) >> 31;
    wide_vector shifts = (older[0] + older[1]) * 4;
    __m512i low = _mm512_sllv_epi32((__m512i)LANE_NUMBERS, (__m512i)shifts);
    __m512i high = _mm512_sllv_epi32((__m512i)LANE_NUMBERS, (__m512i)(shifts - 32));
    return _mm512_reduce_or_epi64(_mm512_unpacklo_epi32(low, high) |
                                  _mm512_unpackhi_epi32(low, high));
}

/* Each way's stamp, above its number. */
AVX512_CODE ALWAYS_INLINE wide_vector stamps_and_ways(struct cache_set set)
{
    return *(const wide_vector *)set.stamps << 4 | LANE_NUMBERS;
}

AVX512_CODE ALWAYS_INLINE void set_lanes(void *vector, __mmask16 lanes, uint32_t value)
{
    _mm512_storeu_si512(vector, _mm512_mask_set1_epi32(_mm512_loadu_si512(vector), lanes, value));
}

/* The first in the queue is the oldest, unless it has been used since they were sorted. */
AVX512_CODE ALWAYS_INLINE struct victim replace_queued(struct cache_set set, uint32_t tag,
                                                       stamp_t now)
{
    struct way_queue *queue = set.queue;
    if (unlikely(queue->misses == MISSES_BEFORE_QUEUEING ||
                 set.stamps[queue->ways % WIDE_LANES] >= queue->sorted_at)) {
        queue->ways = sort_ways(stamps_and_ways(set));
        queue->sorted_at = now;
    }
    size_t way = queue->ways % WIDE_LANES;
    queue->ways /= WIDE_LANES;
    struct victim victim = {way, set.tags[way], set.stamps[way]};
    set.stamps[way] = now;
    set_lanes(set.tags, 1U << way, tag);
    return victim;
}

AVX512_CODE ALWAYS_INLINE struct victim replace_oldest_avx512(struct cache_set set, uint32_t tag,
                                                              stamp_t now)
{
    set.queue->misses = (set.queue->misses + 1) & -(set.queue->set == set.stamps);
    set.queue->set = set.stamps;
    if (unlikely(set.queue->misses >= MISSES_BEFORE_QUEUEING))
        return replace_queued(set, tag, now);
    __m512i ages = (__m512i)stamps_and_ways(set);
    __m512i oldest = _mm512_min_epi32(ages, _mm512_shuffle_epi32(ages, 0x4e));
    oldest = _mm512_min_epi32(oldest, _mm512_shuffle_epi32(oldest, 0xb1));
    oldest = _mm512_min_epi32(oldest, _mm512_shuffle_i32x4(oldest, oldest, 0x4e));
    oldest = _mm512_min_epi32(oldest, _mm512_shuffle_i32x4(oldest, oldest, 0xb1));
    uint32_t age = ((wide_vector)oldest)[0];
    wide_vector tags = (wide_vector)_mm512_permutexvar_epi32(oldest, _mm512_loadu_si512(set.tags));
    __mmask16 chosen = _mm512_cmpeq_epi32_mask(ages, oldest);
    set_lanes(set.stamps, chosen, now);
    set_lanes(set.tags, chosen, tag);
    return (struct victim){age % WIDE_LANES, tags[0], age / WIDE_LANES};
}

AVX512_CODE ALWAYS_INLINE size_t find_avx512(struct cache_set set, uint32_t tag)
{
    __mmask16 equal = _mm512_cmpeq_epi32_mask(_mm512_set1_epi32(tag), _mm512_loadu_si512(set.tags));
    return unlikely(equal) ? (size_t)__builtin_ctz(equal) : set.stride;
}
