/* New strides as a trace holds them: a column for their widths, and others for their bytes. */
#include <immintrin.h>

#include "objgrind/base/word_halves.h"
#include "objgrind/stream/trace_codec.h"

enum {
    GROUP = 8,     /* Strides that the vector code takes at a time */
    LOW_BYTES = 3, /* Each of these has a column to itself */
};

typedef int32_t group_lanes __attribute__((vector_size(4 * GROUP)));

/* By a mask of eight bytes: the shuffles that close the gaps between them, and open them again. */
static uint8_t packings[1 << GROUP][GROUP], unpackings[1 << GROUP][GROUP];

__attribute__((constructor)) static void make_shuffles(void)
{
    for (unsigned mask = 0; mask < 1 << GROUP; mask++) {
        for (unsigned i = 0, rank = 0; i < GROUP; rank += mask >> i++ & 1) {
            packings[mask][rank] = i;
            unpackings[mask][i] = mask >> i & 1 ? rank : 0x80;
        }
    }
}

/* Gives the width of the whole value. */
static inline unsigned put_high_bytes(uint8_t **at, uint64_t value)
{
    unsigned width = value ? (71 - __builtin_clzll(value)) / 8 : 0;
    value >>= 8 * LOW_BYTES;
    memcpy(at[COLUMN_HIGH_BYTES], &value, sizeof(value));
    at[COLUMN_HIGH_BYTES] += max(width, LOW_BYTES) - LOW_BYTES;
    return width;
}

static inline uint64_t get_high_bytes(uint8_t **at, unsigned width)
{
    uint64_t value;
    unsigned bytes = max(width, LOW_BYTES) - LOW_BYTES;
    memcpy(&value, at[COLUMN_HIGH_BYTES], sizeof(value));
    at[COLUMN_HIGH_BYTES] += bytes;
    return (value & ((1ULL << 8 * bytes) - 1)) << 8 * LOW_BYTES;
}

static inline void put_stride(uint8_t **at, uint64_t stride, uint64_t before)
{
    bool repeats = (stride == before) & (stride != 0);
    uint64_t value = repeats ? 0 : zigzag(stride);
    unsigned width = put_high_bytes(at, value);
    *at[COLUMN_WIDTHS]++ = repeats ? WIDTH_REPEATS : width;
#pragma GCC unroll 3
    for (unsigned i = 0; i < LOW_BYTES; i++) {
        *at[COLUMN_BYTE_0 + i] = value >> 8 * i;
        at[COLUMN_BYTE_0 + i] += width > i;
    }
}

static inline uint64_t get_stride(uint8_t **at, uint64_t before)
{
    unsigned code = *at[COLUMN_WIDTHS]++, width = code < WIDTH_REPEATS ? code : 0;
    uint64_t value = get_high_bytes(at, width);
#pragma GCC unroll 3
    for (unsigned i = 0; i < LOW_BYTES; i++) {
        value |= (uint64_t)(*at[COLUMN_BYTE_0 + i] & -(width > i)) << 8 * i;
        at[COLUMN_BYTE_0 + i] += width > i;
    }
    return code < WIDTH_REPEATS ? (uint64_t)unzigzag(value) : before;
}

AVX2_CODE static inline unsigned mask_of(group_lanes lanes)
{
    return _mm256_movemask_ps((__m256)lanes);
}

AVX2_CODE static inline group_lanes permuted(group_lanes lanes, group_lanes order)
{
    return (group_lanes)_mm256_permutevar8x32_epi32((__m256i)lanes, (__m256i)order);
}

AVX2_CODE static inline __m128i shuffled(const void *bytes, const uint8_t *shuffle)
{
    return _mm_shuffle_epi8(_mm_loadu_si64(bytes), _mm_loadu_si64(shuffle));
}

/* `*before` holds the halves of the last group's strides, each moved up by a lane. */
AVX2_CODE static inline void put_group(uint8_t **at, const uint64_t *strides, group_lanes before[2])
{
    struct eight_halves split = split_eight_words(strides);
    group_lanes halves[] = {(group_lanes)split.low, (group_lanes)split.high};
    group_lanes low = halves[0], high = halves[1], repeats = (low | high) != 0;
#pragma GCC unroll 2
    for (unsigned i = 0; i < 2; i++) {
        group_lanes moved = permuted(halves[i], (group_lanes){7, 0, 1, 2, 3, 4, 5, 6});
        repeats &=
            halves[i] == (group_lanes)_mm256_blend_epi32((__m256i)moved, (__m256i)before[i], 1);
        before[i] = moved;
    }
    group_lanes sign = high >> 31, is_wide = ((low >> 23 ^ sign) | (high ^ sign)) != 0;
    group_lanes value = ((group_lanes)_mm256_slli_epi32((__m256i)low, 1) ^ sign) & 0xffffff;
    group_lanes size = (value | (is_wide & 0xffffff)) & ~repeats;
    group_lanes has_byte[] = {size > 0, size > 0xff, size > 0xffff};
    group_lanes widths = (repeats & WIDTH_REPEATS) - has_byte[0] - has_byte[1] - has_byte[2];

    const __m128i transposed = _mm_setr_epi8(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
    __m256i quarters = _mm256_shuffle_epi8((__m256i)(value | widths << 24),
                                           _mm256_broadcastsi128_si256(transposed));
    site_words columns =
        (site_words)permuted((group_lanes)quarters, (group_lanes){0, 4, 1, 5, 2, 6, 3, 7});
#pragma GCC unroll 3
    for (unsigned i = 0; i < LOW_BYTES; i++) {
        unsigned mask = mask_of(has_byte[i]);
        _mm_storeu_si64(at[COLUMN_BYTE_0 + i], shuffled(&(uint64_t){columns[i]}, packings[mask]));
        at[COLUMN_BYTE_0 + i] += __builtin_popcount(mask);
    }
    memcpy(at[COLUMN_WIDTHS], &(uint64_t){columns[LOW_BYTES]}, GROUP);
    for (unsigned rest = mask_of(is_wide & ~repeats); unlikely(rest); rest &= rest - 1)
        at[COLUMN_WIDTHS][__builtin_ctz(rest)] =
            put_high_bytes(at, zigzag(strides[__builtin_ctz(rest)]));
    at[COLUMN_WIDTHS] += GROUP;
}

AVX2_CODE static inline void get_group(uint8_t **at, uint64_t *strides, uint64_t *before)
{
    const uint8_t *codes = at[COLUMN_WIDTHS];
    at[COLUMN_WIDTHS] += GROUP;
    group_lanes code = (group_lanes)_mm256_cvtepu8_epi32(_mm_loadu_si64(codes));
    group_lanes width = code & (code < WIDTH_REPEATS), value = {0};
#pragma GCC unroll 3
    for (int i = 0; i < LOW_BYTES; i++) {
        unsigned mask = mask_of(width > i);
        value |=
            (group_lanes)_mm256_cvtepu8_epi32(shuffled(at[COLUMN_BYTE_0 + i], unpackings[mask]))
            << 8 * i;
        at[COLUMN_BYTE_0 + i] += __builtin_popcount(mask);
    }
    __m256i narrow = (__m256i)(value >> 1 ^ -(value & 1));
    _mm256_storeu_si256((__m256i *)strides, _mm256_cvtepi32_epi64(_mm256_castsi256_si128(narrow)));
    _mm256_storeu_si256((__m256i *)strides + 1,
                        _mm256_cvtepi32_epi64(_mm256_extracti128_si256(narrow, 1)));
    for (unsigned rest = mask_of(width > LOW_BYTES); unlikely(rest); rest &= rest - 1)
        strides[__builtin_ctz(rest)] ^= get_high_bytes(at, codes[__builtin_ctz(rest)]) / 2;
#pragma GCC unroll 8
    for (unsigned i = 0; i < GROUP; i++)
        *before = strides[i] |= *before & -(uint64_t)(codes[i] >= WIDTH_REPEATS);
}

static inline void copy_cursors(uint8_t **to, uint8_t *const *from)
{
#pragma GCC unroll 8
    for (unsigned column = COLUMN_WIDTHS; column < COLUMN_COUNT; column++)
        to[column] = from[column];
}

/* These two do the whole groups, on a copy of the cursors that no store to a column can alias. */
AVX2_VARIANT static size_t put_groups(struct trace_codec *codec, const uint64_t *strides,
                                      size_t count)
{
    uint8_t *at[COLUMN_COUNT];
    group_lanes before[] = {{(int32_t)codec->stride}, {(int32_t)(codec->stride >> 32)}};
    size_t done = 0;
    copy_cursors(at, codec->at);
    for (; done + GROUP <= count; done += GROUP)
        put_group(at, strides + done, before);
    copy_cursors(codec->at, at);
    codec->stride = done ? strides[done - 1] : codec->stride;
    return done;
}

AVX2_VARIANT static size_t get_groups(struct trace_codec *codec, uint64_t *strides, size_t count)
{
    uint8_t *at[COLUMN_COUNT];
    uint64_t before = codec->stride;
    size_t done = 0;
    copy_cursors(at, codec->at);
    for (; done + GROUP <= count; done += GROUP)
        get_group(at, strides + done, &before);
    copy_cursors(codec->at, at);
    codec->stride = before;
    return done;
}

void trace_encode_strides(struct trace_codec *codec, const uint64_t *strides, size_t count)
{
    for (size_t i = codec->use_avx2 ? put_groups(codec, strides, count) : 0; i < count; i++) {
        put_stride(codec->at, strides[i], codec->stride);
        codec->stride = strides[i];
    }
}

size_t trace_decode_strides(struct trace_codec *codec, uint64_t *strides, size_t most)
{
    size_t count = min(most, (size_t)(codec->ends[COLUMN_WIDTHS] - codec->at[COLUMN_WIDTHS]));
    for (size_t i = codec->use_avx2 ? get_groups(codec, strides, count) : 0; i < count; i++)
        codec->stride = strides[i] = get_stride(codec->at, codec->stride);
    return count;
}
