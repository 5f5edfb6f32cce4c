#include "objgrind/engine/ledger.h"

#include <immintrin.h>

#include "objgrind/base/cpu.h"

void ledger_init(struct ledger *ledger, const struct engine_options *options,
                 const struct segment_store *segments)
{
    *ledger = (struct ledger){.simulating = !options->skip_simulating_at_start,
                              .switched_on = !options->skip_collecting_at_start,
                              .use_avx2 = cpu_has_avx2(),
                              .stretch_words = STRETCH_WORDS};
    address_space_init(&ledger->space, &options->wrapper_functions);
    code_init(&ledger->code, segments, &ledger->space.modules, &options->toggle_functions);
    charges_init(&ledger->charges, &ledger->code, &ledger->space.map);
    calls_init(&ledger->calls);
    for (unsigned role = AS_FETCH; role <= AS_WRITE; role++) {
        for (unsigned outcome = 0; outcome < 1 << OUTCOME_BITS; outcome++) {
            struct costs costs = {0};
            if (outcome_is_possible(outcome))
                costs_add_outcome(&costs, outcome, role, 1);
            for (unsigned i = 0; i < MISS_EVENTS; i++)
                ledger->outcome_costs[role][outcome][few_misses_lane(i)] =
                    costs.of[FIRST_MISS_EVENT + i];
        }
    }
    ledger->collectors = collectors_start(ledger, options);
}

void ledger_deinit(struct ledger *ledger)
{
    collectors_call(&ledger->collectors, free);
    vector_free(&ledger->collectors);
    vector_for_each (thread, &ledger->threads)
        vector_free(&thread->interrupted);
    vector_free(&ledger->threads);
    locals_deinit(&ledger->locals);
    thread_locals_deinit(&ledger->thread_locals);
    calls_deinit(&ledger->calls);
    charges_deinit(&ledger->charges);
    code_deinit(&ledger->code);
    address_space_deinit(&ledger->space);
}

void ledger_zero(struct ledger *ledger)
{
    collectors_call(&ledger->collectors, zero);
    calls_zero(&ledger->calls);
    charges_zero(&ledger->charges);
}

void ledger_note_frame(struct ledger *ledger, const struct frame *frame, bool pushed)
{
    if (frame->flags & FRAME_TOGGLES)
        ledger->toggling_frames += pushed ? 1 : -1;
    if (frame->flags & FRAME_HAS_LOCALS)
        vector_push(&ledger->locals.changes,
                    {frame->return_slot, ledger->calls.edges.items[frame->edge].to, pushed});
}

/* A bit for each of four words that is outside its site's bounds. */
typedef unsigned strays_function(const struct segment_state *state, const uint64_t *words);

static inline unsigned strays_portable(const struct segment_state *state, const uint64_t *words)
{
    unsigned strays = 0;
    for (unsigned i = 0; i < SEGMENT_MAX_ACCESSES; i++)
        strays |= (words[i] - state->low[i] >= (uint64_t)state->reach[i] + 1) << i;
    return strays;
}

AVX2_CODE static inline unsigned strays_avx2(const struct segment_state *state,
                                             const uint64_t *words)
{
    __m256i offset = _mm256_loadu_si256((const __m256i *)words) - *(const __m256i *)state->low;
    __m256i reach = _mm256_cvtepi32_epi64(*(const __m128i *)state->reach);
    return _mm256_movemask_pd((__m256d)(offset | (reach - offset)));
}

/* The numbers of a mask's bits, 16 bits each. */
static const uint64_t bit_numbers[16] = {
    0, 0,       1,       0x10000,     2,       0x20000,     0x20001,     0x200010000,
    3, 0x30000, 0x30001, 0x300010000, 0x30002, 0x300020000, 0x300020001, 0x3000200010000};

/* A bit for each of 64 marks that has any of `wanted`. */
static inline uint64_t marked(const uint8_t *marks, uint8_t wanted)
{
    uint64_t unmarked = 0;
#pragma GCC unroll 4
    for (unsigned i = 0; i < 64; i += 16) {
        __m128i bits = _mm_loadu_si128((const __m128i *)(marks + i)) & _mm_set1_epi8(wanted);
        unmarked |= (uint64_t)_mm_movemask_epi8(_mm_cmpeq_epi8(bits, _mm_setzero_si128())) << i;
    }
    return ~unmarked;
}

ALWAYS_INLINE void list_marked_runs(struct stretch *stretch)
{
    uint16_t *stray = stretch->strays, *transfer = stretch->transfers;
    size_t count = stretch->run_count;
    memset(stretch->marks + count, 0, 64);
    for (size_t first = 0; first < count; first += 64) {
        for (uint64_t runs = marked(stretch->marks + first, 15); runs; runs &= runs - 1) {
            size_t run = first + __builtin_ctzll(runs), strays = stretch->marks[run] & 15;
            uint64_t base =
                (stretch->weights_before[run] & WEIGHT_FIELD_MASK) * SEGMENT_MAX_ACCESSES;
            /* Four entries are written, whatever their number. */
            uint64_t entries = base * 0x0001000100010001 + bit_numbers[strays];
            memcpy(stray, &entries, sizeof(entries));
            stray += __builtin_popcountll(strays);
        }
        for (uint64_t runs = marked(stretch->marks + first, MARK_TRANSFER); runs; runs &= runs - 1)
            *transfer++ = first + __builtin_ctzll(runs);
    }
    stretch->stray_count = stray - stretch->strays;
    stretch->transfer_count = transfer - stretch->transfers;
}

/* Counts the runs that begin in `limit` words, with no branch that depends on the program's. */
ALWAYS_INLINE void survey(struct ledger *ledger, size_t limit, strays_function *find_strays)
{
    struct stretch *stretch = &ledger->stretch;
    struct segment_state *states = ledger->code.states;
    const uint64_t *words = stretch->words;
    uint64_t weight = 0;
    size_t run = 0;
    for (size_t next = 0; next < limit; run++) {
        uint64_t fetch = words[next++];
        __asm__("" : "+r"(next)); /* Keeps the increment out of the chain from run to run */
        struct segment_state *state = &states[fetch_segment(fetch)];
        stretch->marks[run] =
            (find_strays(state, words + next) | MARK_TRANSFER) & state->weight >> WEIGHT_MARKS;
        state->runs++;
        stretch->weights_before[run] = weight;
        weight += state->weight;
        next += fetch_accesses(fetch);
    }
    stretch->run_count = run;
    stretch->weight = stretch->weights_before[run] = weight;
    list_marked_runs(stretch);
}

AVX2_VARIANT static void survey_avx2(struct ledger *ledger, size_t limit)
{
    survey(ledger, limit, strays_avx2);
}

/* Takes back what the survey counted from the word `from` on. */
static void retract(struct ledger *ledger, size_t from)
{
    struct stretch *stretch = &ledger->stretch;
    for (size_t next = from; next < (stretch->weight & WEIGHT_FIELD_MASK);
         next += 1 + fetch_accesses(stretch->words[next]))
        ledger->code.states[fetch_segment(stretch->words[next])].runs--;
    while (stretch->stray_count &&
           stretch->strays[stretch->stray_count - 1] >= from * SEGMENT_MAX_ACCESSES)
        stretch->stray_count--;
}

struct progress {
    size_t word;
    const struct miss *miss;
};

static void take_stretch(struct ledger *ledger, const uint64_t *words, size_t end,
                         struct progress *progress)
{
    struct stretch *stretch = &ledger->stretch;
    if (unlikely(locals_have_work(&ledger->locals, ledger->space.objects.clock)))
        locals_update(&ledger->locals, &ledger->code, &ledger->space.map);
    stretch->words = words + progress->word;
    stretch->offset = progress->word;
    ledger->collecting = ledger->simulating && ledger->switched_on != (ledger->toggling_frames > 0);
    size_t limit = min(end - progress->word, ledger->stretch_words);
    if (ledger->use_avx2)
        survey_avx2(ledger, limit);
    else
        survey(ledger, limit, strays_portable);

    uint64_t weight = ledger_follow_calls(ledger, progress->miss);
    size_t taken = weight & WEIGHT_FIELD_MASK;
    ledger->stretch_words =
        min(2 * (weight == stretch->weight ? ledger->stretch_words : taken + 8), STRETCH_WORDS);
    ledger->space.objects.clock += weight >> WEIGHT_INSTRUCTIONS & WEIGHT_INSTRUCTION_MASK;
    struct observed_runs runs = {words,
                                 progress->word,
                                 progress->word + taken,
                                 progress->miss,
                                 .collecting = ledger->collecting,
                                 .weight = weight};
    progress->word += taken;
    retract(ledger, ledger->collecting ? taken : 0);
    if (ledger->collecting) {
        charge_strays(&ledger->charges, stretch->words, stretch->strays, stretch->stray_count);
        progress->miss = charge_misses(&ledger->charges, words, progress->miss, progress->word);
    }
    while (progress->miss->word < progress->word)
        progress->miss++;
    runs.misses_end = progress->miss;
    if (ledger->simulating)
        collectors_call(&ledger->collectors, observe, &runs);
}

void ledger_take(struct ledger *ledger, const struct batch *batch)
{
    const struct chunk *chunk = &batch->chunk;
    struct progress progress = {0, batch->misses};
    const struct record *record = NULL;
    do {
        record = chunk_next_record(chunk, record);
        size_t end = record ? record->position : chunk->word_count;
        while (progress.word < end)
            take_stretch(ledger, chunk->words, end, &progress);
        if (record) {
            ledger_apply_record(ledger, record);
            collectors_call(&ledger->collectors, record, record);
        }
    } while (record);

    ledger->words_since_sweep += chunk->word_count;
    if (ledger->words_since_sweep > 1U << 29) {
        charges_sweep(&ledger->charges);
        calls_sweep(&ledger->calls);
        ledger->words_since_sweep = 0;
    }
}
