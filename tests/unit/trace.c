/* The trace's codec, the table of blocks, and the dependence test of an interchange. */
#include "objgrind/replay/block_table.h"
#include "objgrind/replay/nest.h"
#include "objgrind/replay/stage.h"
#include "objgrind/stream/trace_codec.h"
#include "tests/unit/unit.h"

enum {
    SEGMENTS = 20
};

static struct chunk_buffer written, read_back;

static struct chunk_buffer *written_room(struct stage *stage)
{
    (void)stage;
    return &written;
}

static void add_segment(struct chunk_builder *builder, unsigned number)
{
    uint64_t words[1 + sizeof(struct segment) / 8] = {0};
    struct segment segment = {.address = 0x400000 + 40 * number};
    segment.instruction_count = 1;
    segment.lengths[0] = 1 + number % 15;
    segment.access_count = number % (SEGMENT_MAX_ACCESSES + 1);
    for (unsigned i = 0; i < segment.access_count; i++)
        segment.accesses[i] = (struct segment_access){0, 8, ACCESS_READS};
    memcpy(words, &(struct record){RECORD_SEGMENT, ARRAY_SIZE(words) - 1, 0}, sizeof(*words));
    memcpy(words + 1, &segment, offsetof(struct segment, accesses) + sizeof(segment.accesses));
    builder_add_record(builder, (const struct record *)words);
}

/* Runs that mostly follow one another, and sites that now and then jump by any distance. */
static struct chunk random_chunk(uint64_t *seed)
{
    struct stage room = {.room = written_room};
    struct chunk_builder builder = {.to = &room};
    for (unsigned number = 0; number < SEGMENTS; number++)
        add_segment(&builder, number);
    uint64_t addresses[SEGMENTS][SEGMENT_MAX_ACCESSES] = {0}, leap = 0;
    for (unsigned run = 0, segment = 0; run < 5000; run++) {
        segment = random_below(seed, 4) ? (segment + 1) % SEGMENTS : random_below(seed, SEGMENTS);
        unsigned accesses = segment % (SEGMENT_MAX_ACCESSES + 1);
        uint64_t *words = builder_add_words(&builder, 1 + accesses),
                 start = 0x400000 + 40 * segment;
        *words++ = fetch_word(segment, start + segment % 3 * 16, start + 50, accesses);
        for (unsigned i = 0; i < accesses; i++) {
            uint64_t *address = &addresses[segment][i];
            if (random_below(seed, 2))
                leap = (uint64_t)unzigzag(random_below(seed, 2ULL << random_below(seed, 56)));
            *address += random_below(seed, 3) ? 8 : leap;
            words[i] = data_word(data_address(*address), 8, 0);
        }
    }
    return (struct chunk){written.words, written.records, builder.word_count, builder.record_words};
}

static void copy_columns(const struct trace_codec *encoder, struct trace_codec *decoder)
{
    for (unsigned column = 0; column < COLUMN_COUNT; column++)
        decoder->ends[column] = mempcpy(decoder->columns[column], encoder->columns[column],
                                        encoder->at[column] - encoder->columns[column]);
}

TEST_ROUNDS(a_chunk_comes_back_as_it_was, 10)
{
    uint64_t seed = _i;
    CLEANUP(trace_codec_deinit) struct trace_codec encoder;
    CLEANUP(trace_codec_deinit) struct trace_codec decoder;
    trace_codec_init(&encoder);
    trace_codec_init(&decoder);
    encoder.use_avx2 &= _i & 1;
    decoder.use_avx2 &= _i >> 1 & 1;
    struct chunk chunk = random_chunk(&seed), decoded;
    trace_encode(&encoder, &chunk);
    copy_columns(&encoder, &decoder);
    ck_assert(trace_decode(&decoder, &read_back, &decoded));
    ck_assert_uint_eq(decoded.word_count, chunk.word_count);
    ck_assert_uint_eq(decoded.record_words, chunk.record_words);
    ck_assert(memcmp(decoded.words, chunk.words, chunk.word_count * sizeof(uint64_t)) == 0);
    ck_assert_mem_eq(decoder.at, decoder.ends, sizeof(decoder.at));
}

TEST_ROUNDS(columns_that_end_early_are_refused, COLUMN_COUNT)
{
    uint64_t seed = 1;
    CLEANUP(trace_codec_deinit) struct trace_codec encoder;
    CLEANUP(trace_codec_deinit) struct trace_codec decoder;
    trace_codec_init(&encoder);
    trace_codec_init(&decoder);
    struct chunk chunk = random_chunk(&seed);
    trace_encode(&encoder, &chunk);
    copy_columns(&encoder, &decoder);
    decoder.ends[_i]--;
    ck_assert(!trace_decode(&decoder, &read_back, &chunk));
}

/* Blocks of any size and alignment come and go, near and far. */
TEST_ROUNDS(the_table_finds_the_block_that_a_search_finds, 4)
{
    uint64_t seed = _i, held = 0;
    CLEANUP(block_table_deinit) struct block_table table;
    block_table_init(&table);
    for (uint32_t block = 1; block < 20000; block++) {
        uint64_t address =
            random_below(&seed, 1 << 20) + random_below(&seed, 2) * NEAR_ADDRESS_LIMIT;
        const struct range *next = range_set_next(&table.ranges, address);
        struct range range = {
            address, address + 1 + random_below(&seed, 2 << random_below(&seed, 15)), block, 0};
        if (next && next->start <= address) {
            ck_assert_uint_eq(block_table_guess(&table, address), next->value);
            ck_assert(block_table_take(&table, next->start, &range));
            ck_assert_uint_ne(block_table_guess(&table, address), range.value);
            held++;
        } else {
            block_table_add(&table, range);
        }
    }
    ck_assert_uint_gt(held, 1000);
}

static struct reference random_reference(uint64_t *seed, uint64_t rows, uint64_t columns)
{
    static const int64_t strides[] = {0, 8, -8, 16, 48, -48, 56, 400};
    struct reference reference = {.first = data_word(4096 + 4 * random_below(seed, 40), 8,
                                                     random_below(seed, 2) ? DATA_TAG_MODIFIES : 0),
                                  .row_stride = strides[random_below(seed, ARRAY_SIZE(strides))],
                                  .rows = rows,
                                  .columns = 1,
                                  .place = random_below(seed, 2) ? IN_INNER_LOOP
                                                                 : random_below(seed, 3)};
    if (reference.place == IN_INNER_LOOP) {
        reference.column_stride = strides[random_below(seed, ARRAY_SIZE(strides))];
        reference.columns = columns;
    }
    return reference;
}

/* Tries every pair of accesses. */
static bool change_places(const struct reference *a, const struct reference *b)
{
    static const int offsets[] = {[BEFORE_INNER_LOOP] = -1, [AFTER_INNER_LOOP] = 100};
    bool found = false;
    for (int i = 0; i < (int)(a->rows * a->columns); i++) {
        for (int j = 0; j < (int)(b->rows * b->columns); j++) {
            div_t first = div(i, a->columns), second = div(j, b->columns);
            int64_t distance = data_address(reference_word(a, first.quot, first.rem)) -
                               data_address(reference_word(b, second.quot, second.rem));
            found |= labs(distance) < 8 && first.quot < second.quot &&
                     first.rem + offsets[a->place] > second.rem + offsets[b->place];
        }
    }
    return found && (a->first | b->first) >> DATA_TAG_SHIFT & DATA_TAG_MODIFIES;
}

TEST(dependences_are_those_that_trying_every_pair_finds)
{
    uint64_t seed = 7, with = 0;
    for (unsigned round = 0; round < 5000; round++) {
        uint64_t rows = 1 + random_below(&seed, 5), columns = 1 + random_below(&seed, 5);
        struct reference pair[] = {random_reference(&seed, rows, columns),
                                   random_reference(&seed, rows, columns)};
        bool expected = false;
        for (unsigned i = 0; i < 4; i++)
            expected |= change_places(&pair[i / 2], &pair[i % 2]);
        struct dependence found;
        ck_assert_msg(find_dependence(&(reference_list){pair, 2, 2}, &found) == expected,
                      "round %u", round);
        with += expected;
    }
    ck_assert(with > 500 && with < 4500);
}
