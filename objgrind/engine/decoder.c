#include "objgrind/engine/decoder.h"

#include "objgrind/base/cpu.h"

typedef uint64_t four_words __attribute__((vector_size(32), aligned(8), may_alias));

#define NO_LINE (~0ULL)

void decoder_init(struct decoder *decoder, const struct engine_options *options,
                  struct segment_store *segments)
{
    decoder->machine = &options->machine;
    decoder->simulating = !options->skip_simulating_at_start;
    decoder->longest_access = machine_shortest_line(&options->machine);
    decoder->segments = segments;
    decoder->last_fetched = NO_LINE;
    hierarchy_init(&decoder->hierarchy, &options->machine);
}

void decoder_deinit(struct decoder *decoder)
{
    hierarchy_deinit(&decoder->hierarchy);
    vector_free(&decoder->shapes);
}

static unsigned fetch_shift(const struct decoder *decoder)
{
    return decoder->hierarchy.caches[CACHE_I1].line_shift;
}

static void describe(struct decoder *decoder, const struct segment *segment)
{
    uint64_t start = segment_instruction_address(segment, segment->continued);
    uint64_t end = segment_instruction_address(segment, segment->instruction_count);
    unsigned shift = fetch_shift(decoder);
    struct segment_shape shape = {.first_line = start >> shift};
    /* With nothing to fetch, it repeats the line just fetched, and so adds none. */
    if (start == end)
        shape.first_line = (end - 1) >> shift;
    shape.line_count = ((end - 1) >> shift) - shape.first_line + 1;
    for (unsigned i = 0; i < segment->access_count; i++)
        shape.last_bytes[i] = min(segment->accesses[i].bytes, decoder->longest_access) - 1;
    vector_push(&decoder->shapes, shape);
    segment_store_add(decoder->segments, segment);
}

/* Every run is copied at full width, so that no branch depends on the program's own. */
ALWAYS_INLINE const uint64_t *decode_runs(struct decoder *decoder, struct batch *restrict batch,
                                          const uint64_t *words, const uint64_t *end)
{
    const struct segment_shape *shapes = decoder->shapes.items;
    unsigned shift = fetch_shift(decoder);
    const four_words line_offsets = (four_words){0, 1, 2, 3} << shift;
    size_t access = batch->access_count, fetch = decoder->fetch_count;
    uint64_t last_fetched = decoder->last_fetched;
    struct run *run = batch->runs + batch->run_count;
    /* A run takes a word more than its accesses, so this one bound serves for both. */
    size_t room = min(BATCH_RUNS - batch->run_count, BATCH_ACCESSES - access);
    end = (size_t)(end - words) < room ? end : words + room;
    for (uint64_t header; words < end && header_is_run(header = *words);) {
        uint32_t segment = header_segment(header);
        const struct segment_shape *shape = &shapes[segment];
        run->segment = segment;
        run->first_access = access;
        run++->first_fetch = fetch;

        four_words sites = (four_words){0, 1, 2, 3} + site_of(segment, 0);
        *(four_words *)&batch->addresses[access] = *(const four_words *)(words + 1);
        *(four_words *)&batch->addresses[access + 4] = *(const four_words *)(words + 5);
        *(four_words *)&batch->tags[access] = sites;
        *(four_words *)&batch->tags[access + 4] = sites + 4;
        memcpy(&batch->last_bytes[access], shape->last_bytes, SEGMENT_MAX_ACCESSES);
        access += header & 15;
        words += (header & 15) + 1;

        uint64_t line = shape->first_line, after = line + shape->line_count;
        line += line == last_fetched;
        *(four_words *)&decoder->fetches[fetch] = line_offsets + (line << shift);
        fetch += after - line;
        last_fetched = after - 1;
    }
    batch->run_count = run - batch->runs;
    batch->access_count = access;
    decoder->fetch_count = fetch;
    decoder->last_fetched = last_fetched;
    return words;
}

AVX2_VARIANT static const uint64_t *decode_runs_avx2(struct decoder *decoder, struct batch *batch,
                                                     const uint64_t *words, const uint64_t *end)
{
    return decode_runs(decoder, batch, words, end);
}

static void apply_control(struct decoder *decoder, enum control_action action)
{
    if (action == CONTROL_STOP_SIMULATING)
        decoder->simulating = false;
    if (action != CONTROL_START_SIMULATING || decoder->simulating)
        return;
    decoder->simulating = true;
    decoder->last_fetched = NO_LINE;
    hierarchy_deinit(&decoder->hierarchy);
    hierarchy_init(&decoder->hierarchy, decoder->machine);
}

/* False if the record must wait for the next batch. */
static bool take_record(struct decoder *decoder, struct batch *batch, const uint64_t *record)
{
    enum record_kind kind = header_kind(*record);
    if (kind == RECORD_SEGMENT) {
        describe(decoder, (const struct segment *)(record + 1));
        return true;
    }
    bool about_blocks = kind == RECORD_ALLOCATE || kind == RECORD_FREE || kind == RECORD_POOL;
    size_t words = 1 + header_payload(*record);
    if ((batch->run_count && !about_blocks) || batch->note_words + words >= BATCH_NOTE_WORDS)
        return false;
    if (kind == RECORD_CONTROL)
        apply_control(decoder, record[1]);
    batch->notes[batch->note_words++] = batch->run_count;
    memcpy(&batch->notes[batch->note_words], record, words * sizeof(*record));
    batch->note_words += words;
    return true;
}

void decoder_begin_batch(struct decoder *decoder, struct batch *batch)
{
    batch->run_count = batch->access_count = batch->note_words = 0;
    batch->miss_count = batch->fetch_miss_count = 0;
    decoder->fetch_count = 0;
}

const uint64_t *decoder_fill(struct decoder *decoder, struct batch *batch, const uint64_t *words,
                             const uint64_t *end)
{
    enum {
        NEARLY_FULL = 128
    };
    bool use_avx2 = decoder->hierarchy.caches[CACHE_I1].use_avx2;
    while (words < end && batch->run_count < BATCH_RUNS - NEARLY_FULL &&
           batch->access_count < BATCH_ACCESSES - NEARLY_FULL) {
        if (header_is_run(*words))
            words = use_avx2 ? decode_runs_avx2(decoder, batch, words, end)
                             : decode_runs(decoder, batch, words, end);
        else if (take_record(decoder, batch, words))
            words += 1 + header_payload(*words);
        else
            break;
    }
    return words;
}

/* Charges a missed line to the first instruction of its run that reaches it. */
static void add_fetch_miss(const struct decoder *decoder, struct batch *batch, uint32_t run,
                           uint64_t line_address)
{
    const struct segment *segment = segment_at(decoder->segments, batch->runs[run].segment);
    unsigned instruction = segment->continued, earlier_accesses = 0;
    uint64_t address = segment_instruction_address(segment, instruction);
    while (instruction + 1 < segment->instruction_count &&
           address + segment->lengths[instruction] <= line_address)
        address += segment->lengths[instruction++];
    uint32_t count = batch->fetch_miss_count;
    if (count && batch->fetch_origins[count - 1].run == run &&
        batch->fetch_origins[count - 1].instruction == instruction)
        return;
    for (unsigned i = 0; i < segment->access_count; i++)
        earlier_accesses += segment->accesses[i].instruction < instruction;
    batch->fetch_origins[count] = (struct fetch_origin){run, instruction};
    batch->fetch_misses[count] =
        (struct fetch_miss){address, batch->runs[run].first_access + earlier_accesses,
                            segment->lengths[instruction] - 1, MISS_CAPACITY};
    batch->fetch_miss_count++;
}

static void simulate_fetches(struct decoder *decoder, struct batch *batch)
{
    static const uint8_t single_bytes[BATCH_FETCHES];
    struct access_list lines = {decoder->fetches, single_bytes, decoder->fetch_count};
    size_t count = cache_run(&decoder->hierarchy.caches[CACHE_I1], lines, decoder->line_misses);
    uint32_t run = 0;
    for (size_t i = 0; i < count; i++) {
        size_t fetch = decoder->line_misses[i].index;
        while (batch->runs[run + 1].first_fetch <= fetch)
            run++;
        add_fetch_miss(decoder, batch, run, decoder->fetches[fetch]);
    }
}

void decoder_end_batch(struct decoder *decoder, struct batch *batch)
{
    batch->runs[batch->run_count] = (struct run){0, batch->access_count, decoder->fetch_count};
    batch->segment_count = decoder->segments->count;
    batch->simulated = decoder->simulating;
    if (!batch->simulated)
        return;
    simulate_fetches(decoder, batch);
    struct access_list data = {batch->addresses, batch->last_bytes, batch->access_count};
    batch->miss_count = hierarchy_run(&decoder->hierarchy, data, batch->misses, batch->fetch_misses,
                                      batch->fetch_miss_count);
    for (size_t i = 0; i < batch->miss_count; i++)
        batch->tags[batch->misses[i].index] |= (uint64_t)batch->misses[i].class << SITE_BITS;
}
