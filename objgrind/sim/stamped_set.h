/* One set of a first-level cache, whose ways are stamped with their times of last use. */
#pragma once

#include <immintrin.h>

#include "objgrind/base/cpu.h"
#include "objgrind/sim/ghosts.h"

/* Of the set that missed last: see wide_set.h. */
struct way_queue {
    const stamp_t *set;
    uint32_t misses; /* In a row, after its first */
    stamp_t sorted_at;
    uint64_t ways;
};

struct cache_set {
    uint32_t *tags;
    stamp_t *stamps;
    struct way_queue *queue;
    uint32_t ways, stride; /* It is padded to whole vectors */
    bool is_plru;
};

/* The way that has the tag, or the stride. */
typedef size_t find_function(struct cache_set set, uint32_t tag);

static inline size_t find_portable(struct cache_set set, uint32_t tag)
{
    __m128i wanted = _mm_set1_epi32(tag);
    for (size_t way = 0; way < set.stride; way += STAMP_LANES) {
        const __m128i *group = (const __m128i *)(set.tags + way);
        unsigned equal = _mm_movemask_epi8(
            _mm_packs_epi32(_mm_cmpeq_epi32(group[0], wanted), _mm_cmpeq_epi32(group[1], wanted)));
        if (unlikely(equal))
            return way + __builtin_ctz(equal) / 2;
    }
    return set.stride;
}

AVX2_CODE static inline unsigned lane_bits(stamp_vector mask)
{
    return _mm256_movemask_ps((__m256)mask);
}

AVX2_CODE static inline size_t find_avx2(struct cache_set set, uint32_t tag)
{
    const stamp_vector *tags = (const stamp_vector *)set.tags;
    unsigned equal = lane_bits(tags[0] == (stamp_t)tag);
    if (set.stride > STAMP_LANES)
        equal |= lane_bits(tags[1] == (stamp_t)tag) << STAMP_LANES;
    return unlikely(equal) ? (size_t)__builtin_ctz(equal) : set.stride;
}

struct victim {
    size_t way;
    uint32_t tag;
    stamp_t stamp;
};

/* Puts a line in the way that the policy chooses. */
typedef struct victim replace_function(struct cache_set set, uint32_t tag, stamp_t now);

/* Packs a way's stamp above its number, so that one comparison finds both. */
static inline uint64_t stamp_and_way(struct cache_set set, uint32_t way)
{
    return (uint64_t)set.stamps[way] << 32 | way;
}

/* Pseudo-LRU takes an empty way, or else goes down to the half whose newest stamp is older. */
static inline uint32_t victim_in_tree(struct cache_set set)
{
    uint32_t low = 0;
    for (uint32_t high = set.ways; high - low > 1;) {
        uint32_t middle = (low + high) / 2;
        uint64_t newest = 0;
        for (uint32_t way = low; way < high; way++)
            newest = max(newest, stamp_and_way(set, way));
        *((uint32_t)newest < middle ? &low : &high) = middle;
    }
    return low;
}

static inline struct victim replace_portable(struct cache_set set, uint32_t tag, stamp_t now)
{
    uint64_t oldest = UINT64_MAX;
    for (uint32_t way = 0; way < set.ways; way++)
        oldest = min(oldest, stamp_and_way(set, way));
    uint32_t way = set.is_plru && oldest >> 32 != NO_STAMP ? victim_in_tree(set) : (uint32_t)oldest;
    struct victim victim = {way, set.tags[way], set.stamps[way]};
    set.tags[way] = tag;
    set.stamps[way] = now;
    return victim;
}

/* Stores whole vectors, which the set's next miss can load without waiting for them. */
AVX2_CODE static inline struct victim replace_lane(struct cache_set set, const stamp_vector *chosen,
                                                   uint32_t tag, stamp_t now)
{
    unsigned bits = lane_bits(chosen[0]);
    if (set.stride > STAMP_LANES)
        bits |= lane_bits(chosen[1]) << STAMP_LANES;
    size_t way = _tzcnt_u32(bits);
    struct victim victim = {way, set.tags[way], set.stamps[way]};
    __m256 *tags = (__m256 *)set.tags, *stamps = (__m256 *)set.stamps;
#pragma GCC unroll 2
    for (unsigned i = 0; i < set.stride / STAMP_LANES; i++) {
        stamps[i] = _mm256_blendv_ps(stamps[i], (__m256)_mm256_set1_epi32(now), (__m256)chosen[i]);
        tags[i] = _mm256_blendv_ps(tags[i], (__m256)_mm256_set1_epi32(tag), (__m256)chosen[i]);
    }
    return victim;
}

/* Of one vector or two. */
AVX2_CODE static inline struct victim replace_oldest_avx2(struct cache_set set, uint32_t tag,
                                                          stamp_t now)
{
    const stamp_vector *stamps = (const stamp_vector *)set.stamps, ways = {0, 1, 2, 3, 4, 5, 6, 7};
    bool has_two = set.stride > STAMP_LANES;
    stamp_vector low = stamps[0] << 4 | ways;
    stamp_vector high = stamps[has_two] << 4 | (ways + STAMP_LANES);
    __m256i oldest = has_two ? _mm256_min_epi32((__m256i)low, (__m256i)high) : (__m256i)low;
    oldest = _mm256_min_epi32(oldest, _mm256_permute2x128_si256(oldest, oldest, 1));
    oldest = _mm256_min_epi32(oldest, _mm256_shuffle_epi32(oldest, 0x4e));
    oldest = _mm256_min_epi32(oldest, _mm256_shuffle_epi32(oldest, 0xb1));
    stamp_vector chosen[] = {low == (stamp_vector)oldest, high == (stamp_vector)oldest};
    return replace_lane(set, chosen, tag, now);
}

AVX2_CODE static inline struct victim replace_in_tree_of_8(struct cache_set set, uint32_t tag,
                                                           stamp_t now)
{
    __m256i own = *(const __m256i *)set.stamps, other = _mm256_shuffle_epi32(own, 0xb1);
    if (unlikely(lane_bits((stamp_vector)own == NO_STAMP)))
        return replace_oldest_avx2(set, tag, now);
    __m256i pair = _mm256_max_epi32(own, other), other_pair = _mm256_shuffle_epi32(pair, 0x4e);
    __m256i four = _mm256_max_epi32(pair, other_pair);
    __m256i other_four = _mm256_permute2x128_si256(four, four, 1);
    stamp_vector chosen[2] = {(stamp_vector)(_mm256_cmpgt_epi32(other, own) &
                                             _mm256_cmpgt_epi32(other_pair, pair) &
                                             _mm256_cmpgt_epi32(other_four, four))};
    return replace_lane(set, chosen, tag, now);
}
