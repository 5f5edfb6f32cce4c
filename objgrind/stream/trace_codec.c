#include "objgrind/stream/trace_codec.h"

#include <immintrin.h>

#include "objgrind/base/cpu.h"

enum {
    /* Damaged columns are read past their ends, for one chunk at most. */
    COLUMN_ROOM = COLUMN_BYTES + COLUMN_CHUNK_BYTES,
    FETCH_EXTENT_MASK = 3 << 3,
};

#define ADDRESS_MASK ((1ULL << DATA_TAG_SHIFT) - 1)

void trace_codec_init(struct trace_codec *codec)
{
    *codec = (struct trace_codec){.site_capacity = 1 << 14};
    codec->sites = sparse_alloc(codec->site_capacity * sizeof(*codec->sites));
    for (unsigned column = 0; column < COLUMN_COUNT; column++)
        codec->ends[column] = codec->columns[column] = sparse_alloc(COLUMN_ROOM);
    trace_codec_rewind(codec);
}

void trace_codec_deinit(struct trace_codec *codec)
{
    for (unsigned column = 0; column < COLUMN_COUNT; column++)
        sparse_free(codec->columns[column], COLUMN_ROOM);
    sparse_free(codec->sites, codec->site_capacity * sizeof(*codec->sites));
    vector_free(&codec->segments);
}

void trace_codec_rewind(struct trace_codec *codec)
{
    memcpy(codec->at, codec->columns, sizeof(codec->at));
}

void trace_codec_add_segment(struct trace_codec *codec, const struct segment *segment)
{
    uint32_t index = codec->segments.count;
    if (index == codec->site_capacity) {
        size_t bytes = index * sizeof(*codec->sites);
        codec->sites = sparse_grow(codec->sites, bytes, 2 * bytes);
        codec->site_capacity *= 2;
    }
    for (unsigned i = 0; i < segment->access_count; i++) {
        unsigned flags = segment->accesses[i].flags;
        codec->sites[index].last[i] =
            data_word(0, segment->accesses[i].bytes,
                      (flags & ACCESS_READS ? 0 : DATA_TAG_WRITE) |
                          (flags & ACCESS_WRITES ? DATA_TAG_MODIFIES : 0));
    }
    uint64_t fetch =
        fetch_word(index, segment->address, segment->address + 1, segment->access_count);
    vector_push(&codec->segments, {fetch, index + 1, index + 1});
}

/* The loops work on a copy of these, which no store to a column can alias. */
struct cursors {
    uint8_t *at[COLUMN_COUNT];
    uint64_t stride;
};

static inline void put_stride(struct cursors *to, uint64_t stride)
{
    uint64_t value = zigzag(stride);
    unsigned width = (70 - __builtin_clzll(value << 1 | 1)) / 8;
    bool repeats = (stride == to->stride) & (width > 0);
    *to->at[COLUMN_WIDTHS]++ = repeats ? WIDTH_REPEATS : width;
    width &= repeats - 1U;
    to->stride = stride;
#pragma GCC unroll 3
    for (unsigned i = 0; i < 3; i++) {
        *to->at[COLUMN_BYTE_0 + i] = value >> 8 * i;
        to->at[COLUMN_BYTE_0 + i] += width > i;
    }
    value >>= 24;
    memcpy(to->at[COLUMN_HIGH_BYTES], &value, sizeof(value));
    to->at[COLUMN_HIGH_BYTES] += max(width, 3) - 3;
}

static inline uint64_t get_stride(struct cursors *from)
{
    unsigned code = *from->at[COLUMN_WIDTHS]++, width = code < WIDTH_REPEATS ? code : 0;
    uint64_t value;
    memcpy(&value, from->at[COLUMN_HIGH_BYTES], sizeof(value));
    from->at[COLUMN_HIGH_BYTES] += max(width, 3) - 3;
    value <<= 24;
#pragma GCC unroll 3
    for (unsigned i = 0; i < 3; i++) {
        value |= (uint64_t)*from->at[COLUMN_BYTE_0 + i] << 8 * i;
        from->at[COLUMN_BYTE_0 + i] += width > i;
    }
    value &= (1ULL << 4 * width << 4 * width) - 1;
    return from->stride = code < WIDTH_REPEATS ? (uint64_t)unzigzag(value) : from->stride;
}

/* Which granules a segment fetches shows only when it runs. */
static NEVER_INLINE void put_fetch(struct trace_codec *codec, uint64_t fetch)
{
    struct segment_history *history = &codec->segments.items[fetch_segment(fetch)];
    int64_t moved = (int64_t)(fetch_address(fetch) - fetch_address(history->fetch)) / FETCH_GRANULE;
    put_number(&codec->at[COLUMN_RECORDS], 1 + (fetch & FETCH_EXTENT_MASK) / 8);
    put_number(&codec->at[COLUMN_RECORDS], codec->segments.count - fetch_segment(fetch));
    put_number(&codec->at[COLUMN_RECORDS], zigzag(moved));
    history->fetch = fetch;
}

static bool get_fetches(struct trace_codec *codec)
{
    uint8_t **at = &codec->at[COLUMN_RECORDS];
    for (uint64_t granules; (granules = get_number(at));) {
        uint64_t segment = codec->segments.count - get_number(at);
        if (segment >= codec->segments.count || granules > 4 || *at > codec->ends[COLUMN_RECORDS])
            return false;
        uint64_t *fetch = &codec->segments.items[segment].fetch;
        uint64_t start = fetch_address(*fetch) + (uint64_t)unzigzag(get_number(at)) * FETCH_GRANULE;
        *fetch =
            fetch_word(segment, start, start + granules * FETCH_GRANULE, fetch_accesses(*fetch));
    }
    return true;
}

static inline unsigned equal_lanes_portable(const site_words *a, const site_words *b)
{
    unsigned lanes = 0;
    for (unsigned i = 0; i < SEGMENT_MAX_ACCESSES; i++)
        lanes |= ((*a)[i] == (*b)[i]) << i;
    return lanes;
}

AVX2_CODE static inline unsigned equal_lanes_avx2(const site_words *a, const site_words *b)
{
    return _mm256_movemask_pd((__m256d)(*a == *b));
}

static struct cursors cursors_of(const struct trace_codec *codec)
{
    struct cursors cursors = {.stride = codec->stride};
    memcpy(cursors.at, codec->at, sizeof(cursors.at));
    return cursors;
}

static inline void keep_cursors(struct trace_codec *codec, const struct cursors *cursors)
{
#pragma GCC unroll 8
    for (unsigned column = COLUMN_RUNS; column < COLUMN_COUNT; column++)
        codec->at[column] = cursors->at[column];
    codec->stride = cursors->stride;
}

static inline unsigned put_segment(struct cursors *to, struct segment_history *before,
                                   uint32_t last, uint32_t segment)
{
    bool is_other = before->other == segment;
    if (!is_other)
        put_number(&to->at[COLUMN_JUMPS], zigzag((int64_t)segment - last));
    before->other = before->next;
    before->next = segment;
    return is_other ? RUN_TAKES_OTHER : RUN_JUMPS;
}

ALWAYS_INLINE void encode_runs(struct trace_codec *codec, const struct chunk *chunk,
                               __typeof__(equal_lanes_portable) *equal_lanes)
{
    struct cursors to = cursors_of(codec);
    struct segment_history *segments = codec->segments.items;
    struct site_history *sites = codec->sites;
    uint32_t last = codec->segment;
    for (const uint64_t *run = chunk->words, *end = run + chunk->word_count; run < end;) {
        uint64_t fetch = *run;
        uint32_t segment = fetch_segment(fetch);
        struct site_history *site = &sites[segment];
        site_words words;
        memcpy(&words, run + 1, sizeof(words));
        run += 1 + fetch_accesses(fetch);
        site_words stride = words - site->last;
        unsigned code = ~equal_lanes(&stride, &site->stride) & ((1U << fetch_accesses(fetch)) - 1);
        *site = (struct site_history){words, stride};
        if (unlikely(segments[segment].fetch != fetch))
            put_fetch(codec, fetch);
        for (unsigned rest = code; unlikely(rest); rest &= rest - 1)
            put_stride(&to, site->stride[__builtin_ctz(rest)]);
        if (unlikely(segments[last].next != segment))
            code |= put_segment(&to, &segments[last], last, segment);
        *to.at[COLUMN_RUNS]++ = code;
        last = segment;
    }
    codec->segment = last;
    keep_cursors(codec, &to);
}

AVX2_VARIANT static void encode_runs_avx2(struct trace_codec *codec, const struct chunk *chunk)
{
    encode_runs(codec, chunk, equal_lanes_avx2);
}

void trace_encode(struct trace_codec *codec, const struct chunk *chunk)
{
    put_number(&codec->at[COLUMN_RECORDS], chunk->word_count);
    trace_encode_records(codec, chunk);
    if (cpu_has_avx2())
        encode_runs_avx2(codec, chunk);
    else
        encode_runs(codec, chunk, equal_lanes_portable);
    put_number(&codec->at[COLUMN_RECORDS], 0);
}

/* Decodes the runs from `run` to `end`, which may be of the first `known` segments. */
ALWAYS_INLINE bool decode_runs(struct trace_codec *codec, uint64_t *run, const uint64_t *end,
                               uint32_t known)
{
    struct cursors from = cursors_of(codec);
    struct segment_history *segments = codec->segments.items;
    struct site_history *sites = codec->sites;
    uint32_t last = codec->segment;
    while (run < end) {
        unsigned code = *from.at[COLUMN_RUNS]++;
        uint32_t segment = segments[last].next;
        if (unlikely(code & (RUN_TAKES_OTHER | RUN_JUMPS))) {
            uint32_t foreseen = segment;
            segment = code & RUN_JUMPS
                          ? last + (uint32_t)unzigzag(get_number(&from.at[COLUMN_JUMPS]))
                          : segments[last].other;
            segments[last].next = segment;
            segments[last].other = foreseen;
        }
        if (unlikely(segment >= known))
            return false;
        struct site_history *site = &sites[segment];
        site_words stride = site->stride;
        for (unsigned rest = code % RUN_TAKES_OTHER; unlikely(rest); rest &= rest - 1) {
            site_words is_lane = (site_words)((site_words){1, 2, 4, 8} == (rest & -rest));
            site->stride = stride = (stride & ~is_lane) | (get_stride(&from) & is_lane);
        }
        site_words words = (site->last & ~ADDRESS_MASK) | ((site->last + stride) & ADDRESS_MASK);
        site->last = words;
        uint64_t fetch = *run = segments[segment].fetch;
        memcpy(run + 1, &words, sizeof(words));
        run += 1 + fetch_accesses(fetch);
        last = segment;
    }
    codec->segment = last;
    keep_cursors(codec, &from);
    return run == end;
}

AVX2_VARIANT static bool decode_runs_avx2(struct trace_codec *codec, uint64_t *run,
                                          const uint64_t *end, uint32_t known)
{
    return decode_runs(codec, run, end, known);
}

static bool decode_words(struct trace_codec *codec, uint64_t *words, const struct chunk *chunk,
                         uint32_t known)
{
    const struct record *record = NULL;
    size_t done = 0;
    do {
        record = chunk_next_record(chunk, record);
        size_t end = record ? record->position : chunk->word_count;
        if (end > done &&
            !(known && (cpu_has_avx2() ? decode_runs_avx2(codec, words + done, words + end, known)
                                       : decode_runs(codec, words + done, words + end, known))))
            return false;
        done = end;
        known += record && record->kind == RECORD_SEGMENT;
    } while (record);
    return true;
}

bool trace_decode(struct trace_codec *codec, struct chunk_buffer *buffer, struct chunk *chunk)
{
    uint64_t words = get_number(&codec->at[COLUMN_RECORDS]);
    uint32_t known = codec->segments.count;
    *chunk = (struct chunk){buffer->words, buffer->records, words, 0};
    bool whole = words <= CHUNK_MAX_WORDS - SEGMENT_MAX_ACCESSES &&
                 trace_decode_records(codec, buffer, chunk) && get_fetches(codec) &&
                 decode_words(codec, buffer->words, chunk, known);
    for (unsigned column = 0; column < COLUMN_COUNT; column++)
        whole &= codec->at[column] <= codec->ends[column];
    return whole;
}
