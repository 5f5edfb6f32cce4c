#include "objgrind/engine/windows.h"

#include <immintrin.h>

#include "objgrind/base/cpu.h"

enum {
    PREFETCH_WORDS = 1024,
    /* How many windows later each step is taken, so that none waits for the one before. */
    LOOK_UP_LAG = 2,
    CHECK_LAG = 5,
};

/* Of its fetch words and their places. */
AVX2_CODE static inline __m128i digest_window(const uint64_t *window)
{
    static const _Alignas(32) uint32_t factors[][8] = {
        {0x9f777c45, 0x4165d839, 0xbde5c099, 0x5bc9fbbd, 0xcb91ce37, 0xb0c11fdf, 0xf1456beb,
         0xd76d4331},
        {0xbd69fe29, 0xa6eb8c9f, 0xec1d7da1, 0x87b1b125, 0x076de2ef, 0xd7210dff, 0x77330bdb,
         0xc6a53877},
        {0xf17fd375, 0x3fc1ea37, 0xa6233255, 0x0d474139, 0xe6a16a3b, 0x2827688d, 0x1cfb10f7,
         0x5f2dd97f},
        {0x7815e8a3, 0xde537101, 0x3f1f65a9, 0x617959cf, 0x8b33e969, 0x1a1bfe87, 0x92edcf45,
         0x3fd52359},
    };
    __m256i sum = _mm256_setzero_si256();
#pragma GCC unroll 4
    for (unsigned i = 0; i < WINDOW_WORDS / 8; i++) {
        const float *halves = (const float *)(window + 8 * i);
        __m256 high = _mm256_shuffle_ps(_mm256_loadu_ps(halves), _mm256_loadu_ps(halves + 8), 0xdd);
        __m256i fetches = _mm256_min_epi32((__m256i)high, _mm256_setzero_si256());
        sum = _mm256_add_epi32(sum, _mm256_madd_epi16(fetches, *(const __m256i *)factors[i]));
    }
    return _mm_add_epi32(_mm256_castsi256_si128(sum), _mm256_extracti128_si256(sum, 1));
}

AVX2_CODE static inline __m256i lanes_that_fit(const struct path *path, const uint64_t *window,
                                               unsigned first)
{
    /* Unlike a plain load, this one is not repeated for each shuffle. */
    __m256 some = (__m256)_mm256_lddqu_si256((const void *)(window + first));
    __m256 more = (__m256)_mm256_lddqu_si256((const void *)(window + first + 4));
    __m256i high = (__m256i)_mm256_shuffle_ps(some, more, 0xdd);
    __m256i low = (__m256i)_mm256_shuffle_ps(some, more, 0x88);
    __m256i offsets = _mm256_sub_epi32(low, *(const __m256i *)&path->low[first]);
    return _mm256_andnot_si256(_mm256_cmpgt_epi32(offsets, *(const __m256i *)&path->last[first]),
                               _mm256_cmpeq_epi32(high, *(const __m256i *)&path->high[first]));
}

/* A bit for each. */
AVX2_CODE static inline uint32_t words_that_fit(const struct path *path, const uint64_t *window)
{
    __m256i bytes = _mm256_packs_epi16(
        _mm256_packs_epi32(lanes_that_fit(path, window, 0), lanes_that_fit(path, window, 8)),
        _mm256_packs_epi32(lanes_that_fit(path, window, 16), lanes_that_fit(path, window, 24)));
    const __m256i order = _mm256_broadcastsi128_si256(
        _mm_setr_epi16(0x100, 0x908, 0x302, 0xb0a, 0x504, 0xd0c, 0x706, 0xf0e));
    return _mm256_movemask_epi8(_mm256_shuffle_epi8(_mm256_permute4x64_epi64(bytes, 0xd8), order));
}

/* As run_before(window + WINDOW_WORDS), in half the time, since each window waits for it. */
static inline size_t next_start(const uint64_t *words, size_t start)
{
    size_t last = start + WINDOW_WORDS - 1 - SEGMENT_MAX_ACCESSES;
#pragma GCC unroll 4
    for (unsigned i = WINDOW_WORDS - SEGMENT_MAX_ACCESSES; i < WINDOW_WORDS; i++)
        __asm__("cmpq $0, %2; cmovl %1, %0"
                : "+r"(last)
                : "r"(start + i), "m"(words[start + i])
                : "cc");
    return last;
}

/* No window begins here or later. */
static size_t end_of_starts(const struct stretch *stretch, size_t limit)
{
    return min(limit, stretch->room - min(stretch->room, WINDOW_WORDS - 1));
}

size_t windows_end(const struct stretch *stretch, size_t limit)
{
    size_t start = 0;
    for (size_t end = end_of_starts(stretch, limit); start < end;)
        start = next_start(stretch->words, start);
    return start;
}

static inline void look_up(struct paths *paths, struct window *window, const uint64_t digest[2])
{
    window->hash = (digest[0] + digest[1]) * 0x9e3779b97f4a7c15ULL >> 32;
    window->path = *paths_entry(paths, window->hash);
}

AVX2_CODE static inline void check(const struct path *all, struct window *window,
                                   const uint64_t *words)
{
    window->misfits = ~words_that_fit(&all[window->path], words + window->start);
}

/* All in one loop, which is about as fast as memory can bring the words. */
AVX2_CODE void windows_match(struct paths *paths, struct stretch *stretch, size_t limit)
{
    const struct path *all = paths->all;
    const uint64_t *words = stretch->words;
    struct window *windows = stretch->windows;
    _Alignas(16) uint64_t digests[MAX_WINDOWS][2];
    size_t start = 0, count = 0;
    for (size_t end = end_of_starts(stretch, limit); start < end; count++) {
#pragma GCC unroll 4
        for (unsigned word = 0; word < WINDOW_WORDS; word += 8)
            __builtin_prefetch(words + start + PREFETCH_WORDS + word);
        windows[count].start = start;
        *(__m128i *)digests[count] = digest_window(words + start);
        start = next_start(words, start);
        if (likely(count >= LOOK_UP_LAG))
            look_up(paths, &windows[count - LOOK_UP_LAG], digests[count - LOOK_UP_LAG]);
        if (likely(count >= CHECK_LAG))
            check(all, &windows[count - CHECK_LAG], words);
    }
    windows[count].start = start;
    stretch->window_count = count;
    for (size_t i = count - min(count, LOOK_UP_LAG); i < count; i++)
        look_up(paths, &windows[i], digests[i]);
    for (size_t i = count - min(count, CHECK_LAG); i < count; i++)
        check(all, &windows[i], words);
}

bool windows_vary(const struct stretch *stretch)
{
    uint64_t seen = 0;
    for (size_t i = 0; i < stretch->window_count; i++)
        seen |= 1ULL << (stretch->windows[i].hash >> 26);
    return __builtin_popcountll(seen) > 20;
}
