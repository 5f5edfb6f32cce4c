#include "objgrind/engine/simulation.h"

#include <limits.h>

enum {
    FEWEST_KEYS = 64 /* That are worth a descent of their own */
};

static void empty_lower_levels(struct simulation *simulation)
{
    for (unsigned i = 0; i < ARRAY_SIZE(simulation->lower); i++) {
        cache_deinit(&simulation->lower[i]);
        if (simulation->machine->caches[CACHE_L2 + i].bytes)
            cache_init(&simulation->lower[i], &simulation->machine->caches[CACHE_L2 + i],
                       FOOTPRINT_ROOMY);
    }
}

void simulation_init(struct simulation *simulation, const struct engine_options *options,
                     struct segment_store *segments)
{
    *simulation = (struct simulation){.machine = &options->machine,
                                      .segments = segments,
                                      .simulating = !options->skip_simulating_at_start,
                                      .lower_simulating = !options->skip_simulating_at_start,
                                      .first_level = first_level_new(&options->machine)};
    empty_lower_levels(simulation);
}

void simulation_deinit(struct simulation *simulation)
{
    first_level_free(simulation->first_level);
    for (unsigned i = 0; i < ARRAY_SIZE(simulation->lower); i++)
        cache_deinit(&simulation->lower[i]);
}

static void run_words(struct simulation *simulation, struct batch *batch, size_t from, size_t to)
{
    if (simulation->simulating)
        batch->miss_count = first_level_run(simulation->first_level, batch->chunk.words, from, to,
                                            batch->misses + batch->miss_count) -
                            batch->misses;
}

void simulate_first_level(struct simulation *simulation, struct batch *batch)
{
    size_t done = 0;
    batch->miss_count = 0;
    for (const struct record *record = NULL; (record = chunk_next_record(&batch->chunk, record));) {
        if (record->kind == RECORD_SEGMENT)
            segment_store_add(simulation->segments, (const struct segment *)record->payload);
        if (record->kind != RECORD_CONTROL)
            continue;
        run_words(simulation, batch, done, record->position);
        done = record->position;
        if (record->payload[0] == CONTROL_START_SIMULATING && !simulation->simulating) {
            first_level_free(simulation->first_level);
            simulation->first_level = first_level_new(simulation->machine);
        }
        simulation->simulating = simulating_after(record->payload[0], simulation->simulating);
    }
    run_words(simulation, batch, done, batch->chunk.word_count);
    batch->misses[batch->miss_count].word = NO_WORD;
}

/* Blames a missed line on the first instruction that reaches it, and gives that as an access. */
static uint64_t blame_instruction(const struct simulation *simulation, uint64_t word,
                                  struct miss *miss)
{
    const struct segment *segment = segment_at(simulation->segments, fetch_segment(word));
    uint64_t line_bytes = simulation->machine->caches[CACHE_I1].line;
    uint64_t line = (fetch_address(word) & -line_bytes) + miss->part * line_bytes;
    unsigned instruction = 0;
    uint64_t address = segment->address;
    while (instruction + 1 < segment->instruction_count &&
           address % NEAR_ADDRESS_LIMIT + segment->lengths[instruction] <= line)
        address += segment->lengths[instruction++];
    miss->part = instruction;
    return data_word(address, segment->lengths[instruction], 0);
}

/* Turns the fetches of a filled descent into accesses, and lists those that go on. */
static void blame_instructions(const struct simulation *simulation, struct descent *descent,
                               const struct miss *first, struct miss *misses, size_t count)
{
    descent->pending_count = 0;
    for (size_t i = 0; i < count; i++) {
        struct miss *miss = &misses[i];
        if (word_is_fetch(descent->accesses[i])) {
            descent->accesses[i] = blame_instruction(simulation, descent->accesses[i], miss);
            /* An instruction misses once, even if both its lines do. */
            if (miss > first && miss[-1].word == miss->word && miss[-1].part == miss->part) {
                miss->outcome = NO_MISS;
                continue;
            }
        }
        descent->pending[descent->pending_count++] = i;
    }
}

/* Two at a time, as a processor is slow to store 16 bits. */
static void add_outcomes(struct miss *misses, const uint32_t *outcomes, size_t count)
{
#pragma GCC unroll 4
    for (size_t i = 0; i + 1 < count; i += 2) {
        __m128i two = _mm_unpacklo_epi32(_mm_loadu_si64(outcomes + i), _mm_setzero_si128());
        __m128i_u *pair = (__m128i_u *)(misses + i);
        *pair |= _mm_slli_epi64(two, CHAR_BIT * offsetof(struct miss, outcome));
    }
    if (count % 2)
        misses[count - 1].outcome |= outcomes[count - 1];
}

/* Fills the descent from misses that have their probes, which spares reading their words again. */
static size_t take_keys(struct descent *descent, const struct descent_route *route,
                        unsigned key_shift, const struct miss *misses, size_t end_word)
{
    typedef int32_t four __attribute__((vector_size(16), aligned(4), may_alias));
    for (unsigned i = 0; i < ARRAY_SIZE(route->levels); i++) {
        if (route->levels[i]->tags && route->levels[i]->keys.shift != key_shift)
            return 0;
    }
    size_t count = 0;
    for (; count < DESCENT_CAPACITY; count += 4) {
        __m128 low = _mm_loadu_ps((const float *)&misses[count]);
        __m128 high = _mm_loadu_ps((const float *)&misses[count + 2]);
        four words = (four)_mm_shuffle_ps(low, high, 0x88) & UINT16_MAX;
        four parts = (four)_mm_shuffle_ps(low, high, 0xdd);
        if (_mm_movemask_ps((__m128)(parts & (words - (int32_t)end_word))) != 0xf)
            break;
        *(four *)&descent->keys[count] =
            (four)scramble_four((__m128i)(parts & (int32_t)~PART_IS_PROBE));
    }
    if (count < FEWEST_KEYS)
        return 0;
    descent_begin(descent, count, key_shift);
    return count;
}

static size_t take_words(struct simulation *simulation, const struct descent_route *route,
                         struct miss *misses, size_t end_word)
{
    struct descent *descent = &simulation->descent;
    const uint64_t *words = route->words;
    size_t count = 0;
    uint64_t all_words = 0;
    for (; count < DESCENT_CAPACITY && misses[count].word < end_word; count++) {
        __builtin_prefetch(&words[misses[count + MISS_LOOKAHEAD].word]);
        all_words |= descent->accesses[count] = words[misses[count].word];
    }
    descent_begin(descent, count, 0);
    if (word_is_fetch(all_words))
        blame_instructions(simulation, descent, route->first_miss, misses, count);
    return count;
}

struct miss *descend(struct simulation *simulation, const struct descent_route *route,
                     struct miss *misses, size_t end_word)
{
    struct descent *descent = &simulation->descent;
    unsigned key_shift = __builtin_ctz(simulation->machine->caches[CACHE_D1].line);
    size_t count = take_keys(descent, route, key_shift, misses, end_word)
                       ?: take_words(simulation, route, misses, end_word);
    /* The next descent's, which another core may have written. */
    for (size_t i = 0; i < count; i += 64 / sizeof(*misses))
        prefetch_for_writing(misses + count + i);
    for (unsigned i = 0; i < ARRAY_SIZE(route->levels); i++) {
        if (route->levels[i]->tags)
            cache_run(route->levels[i], i + 1, descent);
    }
    add_outcomes(misses, descent->outcomes, count);
    return misses + count;
}

void simulate_lower_levels(struct simulation *simulation, struct batch *batch)
{
    const struct descent_route route = {
        batch->chunk.words, batch->misses, {&simulation->lower[0], &simulation->lower[1]}};
    struct miss *next = batch->misses;
    for (const struct record *record = NULL; (record = chunk_next_record(&batch->chunk, record));) {
        if (record->kind != RECORD_CONTROL)
            continue;
        while (next->word < record->position)
            next = descend(simulation, &route, next, record->position);
        if (record->payload[0] == CONTROL_START_SIMULATING && !simulation->lower_simulating)
            empty_lower_levels(simulation);
        simulation->lower_simulating =
            simulating_after(record->payload[0], simulation->lower_simulating);
    }
    while (next->word != NO_WORD)
        next = descend(simulation, &route, next, NO_WORD);
}
