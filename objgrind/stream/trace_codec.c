#include "objgrind/stream/trace_codec.h"

#include <immintrin.h>

#include "objgrind/base/cpu.h"

enum {
    /* Damaged columns are read past their ends, for one chunk at most. */
    COLUMN_ROOM = COLUMN_BYTES + COLUMN_CHUNK_BYTES,
    FETCH_EXTENT_MASK = 3 << 3,
    PREFETCH_WORDS = 256, /* They come from the recorder's core */
};

#define ADDRESS_MASK ((1ULL << DATA_TAG_SHIFT) - 1)

void trace_codec_init(struct trace_codec *codec)
{
    *codec = (struct trace_codec){.site_capacity = 1 << 14, .use_avx2 = cpu_has_avx2()};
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
    codec->strides_used = codec->strides_read = 0;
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

/* Which granules a segment fetches shows only when it runs. */
static NEVER_INLINE void put_fetch(struct trace_codec *codec, uint64_t fetch)
{
    uint64_t *known = &codec->segments.items[fetch_segment(fetch)].fetch;
    int64_t moved = (int64_t)(fetch_address(fetch) - fetch_address(*known)) / FETCH_GRANULE;
    put_number(&codec->at[COLUMN_RECORDS], 1 + (fetch & FETCH_EXTENT_MASK) / 8);
    put_number(&codec->at[COLUMN_RECORDS], codec->segments.count - fetch_segment(fetch));
    put_number(&codec->at[COLUMN_RECORDS], zigzag(moved));
    *known = fetch;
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

/* What a variant does with the lanes of a site. Each takes or gives a bit for each lane. */
struct lane_operations {
    unsigned (*differing)(const site_words *a, const site_words *b);
    void (*pack)(uint64_t *to, const site_words *from, unsigned lanes);
    void (*unpack)(site_words *to, const uint64_t *from, unsigned lanes);
};

static inline unsigned differing_portable(const site_words *a, const site_words *b)
{
    unsigned lanes = 0;
    for (unsigned i = 0; i < SEGMENT_MAX_ACCESSES; i++)
        lanes |= ((*a)[i] != (*b)[i]) << i;
    return lanes;
}

static inline void pack_portable(uint64_t *to, const site_words *from, unsigned lanes)
{
    for (; lanes; lanes &= lanes - 1)
        *to++ = (*from)[__builtin_ctz(lanes)];
}

static inline void unpack_portable(site_words *to, const uint64_t *from, unsigned lanes)
{
    for (; lanes; lanes &= lanes - 1)
        (*to)[__builtin_ctz(lanes)] = *from++;
}

/* Permutations of 64-bit lanes, as pairs of 32-bit indices. The sign bits keep a lane as it was. */
#define LANE(i) ((i) < 0 ? -1 : 0x200000002LL * (i) + (1LL << 32))
#define LANES(a, b, c, d)                                                                          \
    {                                                                                              \
        LANE(a), LANE(b), LANE(c), LANE(d)                                                         \
    }
#define BELOW(lanes, i) __builtin_popcount((lanes) & ((1 << (i)) - 1))
#define NTH(lanes, n)                                                                              \
    ((BELOW(lanes, 1) <= (n)) + (BELOW(lanes, 2) <= (n)) + (BELOW(lanes, 3) <= (n)))
#define RANK(lanes, i) ((lanes) >> (i)&1 ? BELOW(lanes, i) : -1)
#define ROW(F, lanes) LANES(F(lanes, 0), F(lanes, 1), F(lanes, 2), F(lanes, 3))
#define ROWS(F, first) ROW(F, first), ROW(F, (first) + 1), ROW(F, (first) + 2), ROW(F, (first) + 3)
static const __m256i packings[] = {ROWS(NTH, 0), ROWS(NTH, 4), ROWS(NTH, 8), ROWS(NTH, 12)};
static const __m256i unpackings[] = {ROWS(RANK, 0), ROWS(RANK, 4), ROWS(RANK, 8), ROWS(RANK, 12)};

AVX2_CODE static inline unsigned differing_avx2(const site_words *a, const site_words *b)
{
    return ~_mm256_movemask_pd((__m256d)(*a == *b));
}

AVX2_CODE static inline void pack_avx2(uint64_t *to, const site_words *from, unsigned lanes)
{
    _mm256_storeu_ps((float *)to, _mm256_permutevar8x32_ps((__m256)*from, packings[lanes]));
}

AVX2_CODE static inline void unpack_avx2(site_words *to, const uint64_t *from, unsigned lanes)
{
    __m256 new = _mm256_permutevar8x32_ps(_mm256_loadu_ps((const float *)from), unpackings[lanes]);
    *to = (site_words)_mm256_blendv_ps(new, (__m256)*to, (__m256)unpackings[lanes]);
}

#define PORTABLE_LANES                                                                             \
    ((struct lane_operations){differing_portable, pack_portable, unpack_portable})
#define AVX2_LANES ((struct lane_operations){differing_avx2, pack_avx2, unpack_avx2})

static inline void change_next(struct segment_history *before, uint32_t segment)
{
    before->other = before->next;
    before->next = segment;
}

/* Appends the strides that the site has not foreseen, and gives their lanes. */
ALWAYS_INLINE unsigned encode_site(struct site_history *site, const uint64_t *accesses,
                                   unsigned count, uint64_t **strides, struct lane_operations lanes)
{
    site_words words;
    memcpy(&words, accesses, sizeof(words));
    site_words stride = words - site->last;
    site->last = words;
    unsigned changed = lanes.differing(&stride, &site->stride) & ((1U << count) - 1);
    if (unlikely(changed)) {
        site->stride = stride;
        lanes.pack(*strides, &stride, changed);
        *strides += __builtin_popcount(changed);
    }
    return changed;
}

/* Encodes the runs that begin before `end`, of STRIDE_BATCH words at most, and gives the next. */
ALWAYS_INLINE const uint64_t *encode_runs(struct trace_codec *codec, const uint64_t *run,
                                          const uint64_t *end, struct lane_operations lanes)
{
    struct segment_history *segments = codec->segments.items, *before = &segments[codec->segment];
    struct site_history *sites = codec->sites;
    uint8_t *codes = codec->at[COLUMN_RUNS];
    uint64_t *strides = codec->strides;
    while (run < end) {
        __builtin_prefetch(run + PREFETCH_WORDS);
        uint64_t fetch = *run, segment = fetch_segment(fetch), accesses = fetch_accesses(fetch);
        unsigned code =
            accesses ? encode_site(&sites[segment], run + 1, accesses, &strides, lanes) : 0;
        run += 1 + accesses;
        if (unlikely(before->next != segment)) {
            code += before->other == segment ? RUN_TAKES_OTHER : RUN_JUMPS;
            if (unlikely(before->other != segment))
                put_number(&codec->at[COLUMN_JUMPS], zigzag(segment - (before - segments)));
            change_next(before, segment);
        }
        *codes++ = code;
        before = &segments[segment];
        if (unlikely(before->fetch != fetch))
            put_fetch(codec, fetch);
    }
    codec->segment = before - segments;
    codec->at[COLUMN_RUNS] = codes;
    trace_encode_strides(codec, codec->strides, strides - codec->strides);
    return run;
}

AVX2_VARIANT static const uint64_t *encode_runs_avx2(struct trace_codec *codec, const uint64_t *run,
                                                     const uint64_t *end)
{
    return encode_runs(codec, run, end, AVX2_LANES);
}

void trace_encode(struct trace_codec *codec, const struct chunk *chunk)
{
    put_number(&codec->at[COLUMN_RECORDS], chunk->word_count);
    trace_encode_records(codec, chunk);
    for (const uint64_t *run = chunk->words, *end = run + chunk->word_count; run < end;) {
        const uint64_t *stop = run + min(end - run, STRIDE_BATCH);
        run = codec->use_avx2 ? encode_runs_avx2(codec, run, stop)
                              : encode_runs(codec, run, stop, PORTABLE_LANES);
    }
    put_number(&codec->at[COLUMN_RECORDS], 0);
}

/* Keeps the strides from `next` on, and reads more behind them. */
static NEVER_INLINE const uint64_t *read_strides(struct trace_codec *codec, const uint64_t *next)
{
    size_t left = codec->strides + codec->strides_read - next;
    memmove(codec->strides, next, left * sizeof(*next));
    codec->strides_read = left + trace_decode_strides(codec, codec->strides + left, STRIDE_BATCH);
    return codec->strides + codec->strides_read;
}

/* Decodes the runs from `run` to `end`, which may be of the first `known` segments. */
ALWAYS_INLINE bool decode_runs(struct trace_codec *codec, uint64_t *run, const uint64_t *end,
                               uint32_t known, struct lane_operations lanes)
{
    struct segment_history *segments = codec->segments.items, *before = &segments[codec->segment];
    struct site_history *sites = codec->sites;
    uint8_t *codes = codec->at[COLUMN_RUNS];
    const uint64_t *strides = codec->strides + codec->strides_used;
    const uint64_t *strides_end = codec->strides + codec->strides_read;
    while (run < end) {
        unsigned code = *codes++;
        uint64_t segment = before->next;
        if (unlikely(code >= RUN_TAKES_OTHER)) {
            segment = before->other;
            if (unlikely(code & RUN_JUMPS))
                segment = (uint32_t)((before - segments) +
                                     (uint64_t)unzigzag(get_number(&codec->at[COLUMN_JUMPS])));
            change_next(before, segment);
            code %= RUN_TAKES_OTHER;
        }
        if (unlikely(segment >= known))
            return false;
        before = &segments[segment];
        uint64_t fetch = *run++ = before->fetch;
        if (!fetch_accesses(fetch))
            continue;
        struct site_history *site = &sites[segment];
        site_words stride = site->stride;
        if (unlikely(code)) {
            size_t count = __builtin_popcount(code);
            if (unlikely(strides + count > strides_end)) {
                strides_end = read_strides(codec, strides);
                strides = codec->strides;
                if (strides + count > strides_end)
                    return false;
                stride = site->stride; /* Cheaper than keeping it across the call */
            }
            lanes.unpack(&stride, strides, code);
            site->stride = stride;
            strides += count;
        }
        site_words words = (site->last & ~ADDRESS_MASK) | ((site->last + stride) & ADDRESS_MASK);
        site->last = words;
        memcpy(run, &words, sizeof(words));
        run += fetch_accesses(fetch);
    }
    codec->segment = before - segments;
    codec->at[COLUMN_RUNS] = codes;
    codec->strides_used = strides - codec->strides;
    return run == end;
}

AVX2_VARIANT static bool decode_runs_avx2(struct trace_codec *codec, uint64_t *run,
                                          const uint64_t *end, uint32_t known)
{
    return decode_runs(codec, run, end, known, AVX2_LANES);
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
            !(known && (codec->use_avx2 ? decode_runs_avx2(codec, words + done, words + end, known)
                                        : decode_runs(codec, words + done, words + end, known,
                                                      PORTABLE_LANES))))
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
