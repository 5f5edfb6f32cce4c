/* Counts runs one by one, where they are no remembered path. */
#include <immintrin.h>

#include "objgrind/base/cpu.h"
#include "objgrind/engine/census.h"

/* A bit for each of four words that is inside its site's bounds. */
typedef unsigned bounds_function(const struct segment_state *state, const uint64_t *words);

static inline unsigned in_bounds_portable(const struct segment_state *state, const uint64_t *words)
{
    unsigned inside = 0;
    for (unsigned i = 0; i < SEGMENT_MAX_ACCESSES; i++)
        inside |= (words[i] - state->low[i] < state->reach[i]) << i;
    return inside;
}

AVX2_CODE static inline unsigned in_bounds_avx2(const struct segment_state *state,
                                                const uint64_t *words)
{
    __m256i offset = _mm256_loadu_si256((const __m256i *)words) - *(const __m256i *)state->low;
    __m256i reach = _mm256_cvtepu32_epi64(*(const __m128i *)state->reach);
    return _mm256_movemask_pd((__m256d)_mm256_andnot_si256(offset, offset - reach));
}

/* One half of a row of runs, as far as it has been counted. */
struct half {
    const uint64_t *next, *end;
    uint64_t weight;
    /* For some runs: the weight before, the strays, ROLE_ENTERS, and ROLE_RETURNS of the last. */
    uint64_t *marked;
    unsigned returned;
};

ALWAYS_INLINE void count_run(struct half *half, struct segment_state *states,
                             bounds_function *in_bounds)
{
    uint64_t fetch = *half->next++;
    __asm__("" : "+r"(half->next)); /* Keeps the increment out of the chain from run to run */
    struct segment_state *state = &states[fetch_segment(fetch)];
    unsigned roles = state->roles;
    uint64_t marks =
        (roles & (ROLE_ACCESSES | ROLE_ENTERS) & ~in_bounds(state, half->next)) | half->returned;
    half->returned = roles & ROLE_RETURNS;
    state->runs++;
    *half->marked = half->weight + marks;
    half->marked += marks != 0;
    half->weight += state->weight;
    half->next += fetch_accesses(fetch);
}

ALWAYS_INLINE void sort_marked_runs(const struct census *census, struct stretch *stretch,
                                    const uint64_t *marked, const struct half *half)
{
    const uint64_t *words = stretch->words, before = stretch->weight;
    size_t strays = stretch->stray_count, transfers = stretch->transfer_count;
    for (; marked < half->marked; marked++) {
        uint64_t run = before + *marked;
        size_t word = weight_words(run);
        stretch->strays[strays] = (struct strays){
            word + 1, site_watch(site_of(fetch_segment(words[word]), 0)), run & ROLE_ACCESSES};
        strays += (run & ROLE_ACCESSES) != 0;
        stretch->transfers[transfers] = transfer_weight(run) + transfer_between(run, ROLE_ENTERS);
        transfers += (run & (ROLE_ENTERS | ROLE_RETURNS)) != 0 && transfer_weight(*marked);
    }
    stretch->stray_count = strays;
    stretch->weight += half->weight;
    unsigned next_roles = half->end < words + stretch->room
                              ? census->code->states[fetch_segment(*half->end)].roles
                              : 0;
    enum transfer_kind kind = transfer_between(half->returned, next_roles);
    stretch->transfers[transfers] = stretch->weight + kind;
    stretch->transfer_count = transfers + (kind != NO_TRANSFER && half->weight);
}

/*
 * Adds the runs up to the word `end`, with no branch that depends on the program's. Each run says
 * where the next one is, so two halves are walked at once.
 */
ALWAYS_INLINE void count_runs(const struct census *census, struct stretch *stretch, size_t end,
                              bounds_function *in_bounds)
{
    struct segment_state *states = census->code->states;
    size_t start = weight_words(stretch->weight);
    const uint64_t *middle = run_before(stretch->words + (start + end) / 2 + 1);
    uint64_t marked[2][MAX_STRETCH_WORDS / 2 + SEGMENT_MAX_ACCESSES + 2];
    struct half first = {stretch->words + start, middle, .marked = marked[0]};
    struct half second = {middle, stretch->words + end, .marked = marked[1]};
    while (first.next < first.end && second.next < second.end) {
        __builtin_prefetch(first.next + STRETCH_WORDS);
        __builtin_prefetch(second.next + STRETCH_WORDS);
        count_run(&first, states, in_bounds);
        count_run(&second, states, in_bounds);
    }
    while (first.next < first.end)
        count_run(&first, states, in_bounds);
    while (second.next < second.end)
        count_run(&second, states, in_bounds);
    sort_marked_runs(census, stretch, marked[0], &first);
    sort_marked_runs(census, stretch, marked[1], &second);
}

AVX2_VARIANT static void count_runs_avx2(const struct census *census, struct stretch *stretch,
                                         size_t end)
{
    count_runs(census, stretch, end, in_bounds_avx2);
}

void census_count_runs(const struct census *census, struct stretch *stretch, size_t end)
{
    if (weight_words(stretch->weight) == end)
        return;
    if (census->use_avx2)
        count_runs_avx2(census, stretch, end);
    else
        count_runs(census, stretch, end, in_bounds_portable);
}
