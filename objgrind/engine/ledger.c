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

/* The numbers of a mask's bits, 16 bits each. */
static const uint64_t bit_numbers[16] = {
    0, 0,       1,       0x10000,     2,       0x20000,     0x20001,     0x200010000,
    3, 0x30000, 0x30001, 0x300010000, 0x30002, 0x300020000, 0x300020001, 0x3000200010000};

/* One half of a stretch, as far as it has been surveyed. */
struct half {
    const uint64_t *next, *end;
    uint64_t weight;
    uint64_t *marked;
};

ALWAYS_INLINE void survey_run(struct half *half, struct segment_state *states,
                              bounds_function *in_bounds)
{
    uint64_t fetch = *half->next++;
    __asm__("" : "+r"(half->next)); /* Keeps the increment out of the chain from run to run */
    struct segment_state *state = &states[fetch_segment(fetch)];
    uint64_t marks = (uint8_t)state->roles & ~(uint64_t)in_bounds(state, half->next);
    state->runs++;
    *half->marked = half->weight + marks;
    half->marked += marks != 0;
    half->weight += state->weight;
    half->next += fetch_accesses(fetch);
}

ALWAYS_INLINE void sort_marked_runs(struct stretch *stretch, const uint64_t *marked,
                                    const struct half *half)
{
    uint16_t *stray = stretch->strays + stretch->stray_count;
    size_t transfers = stretch->transfer_count;
    for (uint64_t before = stretch->weight; marked < half->marked; marked++) {
        uint64_t run = before + *marked;
        /* Four entries are written, whatever their number. */
        uint64_t entries = weight_words(run) * SEGMENT_MAX_ACCESSES * 0x0001000100010001 +
                           bit_numbers[run & ROLE_ACCESSES];
        memcpy(stray, &entries, sizeof(entries));
        stray += __builtin_popcountll(run & ROLE_ACCESSES);
        stretch->transfers[transfers] = run;
        transfers += (run & (ROLE_ENTERS | ROLE_RETURNS)) != 0;
    }
    stretch->stray_count = stray - stretch->strays;
    stretch->transfer_count = transfers;
    stretch->weight += half->weight;
}

/*
 * Counts the runs that begin in `limit` words, with no branch that depends on the program's. Each
 * run says where the next one is, so two halves are walked at once.
 */
ALWAYS_INLINE void survey(struct ledger *ledger, size_t limit, bounds_function *in_bounds)
{
    struct stretch *stretch = &ledger->stretch;
    struct segment_state *states = ledger->code.states;
    const uint64_t *middle = stretch->words + limit / 2;
    middle -= accesses_before(middle + 1);
    uint64_t marked[2][STRETCH_WORDS / 2 + SEGMENT_MAX_ACCESSES + 2];
    struct half first = {stretch->words, middle, 0, marked[0]};
    struct half second = {middle, stretch->words + limit, 0, marked[1]};
    while (first.next < first.end && second.next < second.end) {
        __builtin_prefetch(first.next + STRETCH_WORDS);
        __builtin_prefetch(second.next + STRETCH_WORDS);
        survey_run(&first, states, in_bounds);
        survey_run(&second, states, in_bounds);
    }
    while (first.next < first.end)
        survey_run(&first, states, in_bounds);
    while (second.next < second.end)
        survey_run(&second, states, in_bounds);
    stretch->weight = stretch->stray_count = stretch->transfer_count = 0;
    sort_marked_runs(stretch, marked[0], &first);
    sort_marked_runs(stretch, marked[1], &second);
}

AVX2_VARIANT static void survey_avx2(struct ledger *ledger, size_t limit)
{
    survey(ledger, limit, in_bounds_avx2);
}

/* Takes back what the survey counted from the word `from` on. */
static void retract(struct ledger *ledger, size_t from)
{
    struct stretch *stretch = &ledger->stretch;
    for (size_t next = from; next < weight_words(stretch->weight);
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
        survey(ledger, limit, in_bounds_portable);

    uint64_t weight = ledger_follow_calls(ledger, progress->miss);
    size_t taken = weight_words(weight);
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

void ledger_take(struct ledger *ledger, const struct chunk *chunk, const struct miss *misses)
{
    struct progress progress = {0, misses};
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
