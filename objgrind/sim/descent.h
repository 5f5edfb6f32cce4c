/* Accesses on their way down from the first level, and the lines that each level looks up. */
#pragma once

#include <immintrin.h>
#include <string.h>

#include "objgrind/base/access_word.h"
#include "objgrind/base/wide_vector.h"
#include "objgrind/sim/line_keys.h"
#include "objgrind/sim/outcome.h"

enum {
    DESCENT_CAPACITY = 512,
    DESCENT_LINES = 2 * DESCENT_CAPACITY
};

/* Each list has room for a vector past its end. */
struct descent {
    uint64_t accesses[DESCENT_CAPACITY + WIDE_LANES]; /* Data words, even for instructions */
    uint32_t outcomes[DESCENT_CAPACITY + WIDE_LANES]; /* Below the first level */
    uint32_t pending[DESCENT_CAPACITY + WIDE_LANES];  /* Those that each level so far has missed */

    /* For the level at hand, by line looked up: */
    uint32_t keys[DESCENT_LINES + WIDE_LANES];
    uint32_t origins[DESCENT_LINES + WIDE_LANES]; /* Not kept while `key_shift` is set */
    uint32_t classes[DESCENT_LINES + WIDE_LANES]; /* enum miss_class */

    size_t pending_count;
    /* If not 0, each pending access has just one line of this size, which is in `keys`. */
    unsigned key_shift;
};

/* Makes the first `count` accesses pending. If every level has this `key_shift`, keys will do. */
static inline void descent_begin(struct descent *descent, size_t count, unsigned key_shift)
{
    typedef uint32_t four __attribute__((vector_size(16), aligned(4), may_alias));
    four numbers = {0, 1, 2, 3};
    for (size_t i = 0; i < count; i += 4, numbers += 4)
        *(four *)&descent->pending[i] = numbers;
    memset(descent->outcomes, 0, count * sizeof(*descent->outcomes));
    descent->pending_count = count;
    descent->key_shift = key_shift;
}

static inline bool descent_is_whole(const struct descent *descent)
{
    return descent->pending[descent->pending_count - 1] == descent->pending_count - 1;
}

/* The usual case, in vectors: no access has dropped out, and each has one near line. */
ALWAYS_INLINE bool list_single_lines(struct descent *descent, unsigned shift)
{
    typedef uint64_t words __attribute__((vector_size(32), aligned(8), may_alias));
    typedef uint32_t keys __attribute__((vector_size(16), aligned(4), may_alias));
    size_t count = descent->pending_count;
    if (!descent_is_whole(descent))
        return false;
    memset(descent->accesses + count, 0, sizeof(words));
    words odd = {0};
    for (size_t i = 0; i < count; i += 4) {
        words access = *(words *)&descent->accesses[i], address = access & data_address(~0ULL);
        words last = address + (access >> DATA_TAG_SHIFT) % ACCESS_MAX_BYTES;
        odd |= (address >> shift) % FAR_KEYS ^ last >> shift;
        *(keys *)&descent->keys[i] = __builtin_convertvector(address >> shift, keys);
    }
    return !(odd[0] | odd[1] | odd[2] | odd[3]);
}

/* Fills `keys`, and gives their number. */
ALWAYS_INLINE size_t descent_list_lines(struct descent *descent, struct line_keys *keys)
{
    unsigned shift = keys->shift;
    if (descent->key_shift != shift)
        descent->key_shift = list_single_lines(descent, shift) ? shift : 0;
    if (descent->key_shift)
        return descent->pending_count;
    size_t count = 0;
    for (size_t i = 0, end = descent->pending_count; i < end; i++) {
        size_t origin = descent->pending[i];
        uint64_t line = data_address(descent->accesses[origin]) >> shift;
        uint64_t last = data_last_address(descent->accesses[origin]) >> shift;
        if (unlikely(line != last)) {
            descent->keys[count] = line_key(keys, line);
            descent->origins[count++] = origin;
        }
        descent->keys[count] = line_key(keys, last);
        descent->origins[count++] = origin;
    }
    return count;
}

/* Keeps the lines that missed, in `keys`, `classes` and `pending`. Gives their number. */
typedef size_t sift_function(struct descent *descent, const uint32_t *origins, size_t count);

static inline size_t sift_portable(struct descent *descent, const uint32_t *origins, size_t count)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t class = descent->classes[i];
        descent->keys[kept] = descent->keys[i];
        descent->pending[kept] = origins[i];
        descent->classes[kept] = class;
        kept += class != NO_MISS;
    }
    return kept;
}

AVX2_CODE static inline key_vector reorder(key_vector values, key_vector order)
{
    return (key_vector)_mm256_permutevar8x32_epi32((__m256i)values, (__m256i)order);
}

AVX2_CODE static inline size_t sift_avx2(struct descent *descent, const uint32_t *origins,
                                         size_t count)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i += KEY_LANES) {
        key_vector classes = *(key_vector *)&descent->classes[i];
        unsigned nibbles = ~_mm256_movemask_epi8((__m256i)(classes == NO_MISS));
        key_vector order = ((key_vector){0} + _pext_u32(0x76543210, nibbles)) >>
                           (key_vector){0, 4, 8, 12, 16, 20, 24, 28};
        *(key_vector *)&descent->keys[kept] = reorder(*(key_vector *)&descent->keys[i], order);
        *(key_vector *)&descent->pending[kept] = reorder(*(const key_vector *)&origins[i], order);
        *(key_vector *)&descent->classes[kept] = reorder(classes, order);
        kept += __builtin_popcount(nibbles) / 4;
    }
    return kept;
}

AVX512_CODE static inline size_t sift_avx512(struct descent *descent, const uint32_t *origins,
                                             size_t count)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i += WIDE_LANES) {
        wide_vector classes = *(wide_vector *)&descent->classes[i];
        __mmask16 missed = _mm512_test_epi32_mask((__m512i)classes, (__m512i)classes);
        *(wide_vector *)&descent->keys[kept] =
            keep_lanes(*(wide_vector *)&descent->keys[i], missed);
        *(wide_vector *)&descent->pending[kept] =
            keep_lanes(*(const wide_vector *)&origins[i], missed);
        *(wide_vector *)&descent->classes[kept] = keep_lanes(classes, missed);
        kept += __builtin_popcount(missed);
    }
    return kept;
}

/* Notes the classes of the `count` lines at `level`, and leaves its misses pending. */
ALWAYS_INLINE void descent_pass(struct descent *descent, size_t count, unsigned level,
                                sift_function *sift)
{
    unsigned shift = level * OUTCOME_LEVEL_BITS;
    *(wide_vector *)&descent->classes[count] = (wide_vector){NO_MISS};
    bool is_in_step = descent->key_shift && descent_is_whole(descent);
    for (size_t i = 0; is_in_step && i < count; i += KEY_LANES)
        *(key_vector *)&descent->outcomes[i] |= *(key_vector *)&descent->classes[i] << shift;
    /* Of an access's two lines, only the lower to miss counts. */
    for (size_t i = count - 1; count != descent->pending_count && i > 0; i--) {
        if (descent->origins[i] == descent->origins[i - 1] && descent->classes[i - 1] != NO_MISS)
            descent->classes[i] = NO_MISS;
    }
    count = sift(descent, descent->key_shift ? descent->pending : descent->origins, count);
    for (size_t i = 0; !is_in_step && i < count; i++)
        descent->outcomes[descent->pending[i]] |= descent->classes[i] << shift;
    descent->pending_count = count;
}
