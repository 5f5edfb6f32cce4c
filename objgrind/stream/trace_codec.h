/*
 * Turns chunks into the columns of a trace, and back. Both directions keep the same model, which
 * foresees each segment from the one before and each address from its site's last and its stride;
 * the columns say only where it was wrong.
 */
#pragma once

#include "objgrind/stream/trace_format.h"

typedef uint64_t site_words __attribute__((vector_size(8 * SEGMENT_MAX_ACCESSES)));

struct site_history {
    site_words last, stride;
};

struct segment_history {
    uint64_t fetch;
    uint32_t next, other; /* What followed it last, and before that */
};

enum {
    RECORD_MAX_FIELDS = 16,
    STRIDE_BATCH = 512,
};

struct trace_codec {
    uint8_t *columns[COLUMN_COUNT];
    uint8_t *at[COLUMN_COUNT];
    uint8_t *ends[COLUMN_COUNT]; /* When decoding */
    bool use_avx2;               /* Either way the results are the same */

    VECTOR(struct segment_history) segments;
    struct site_history *sites; /* By segment */
    size_t site_capacity;
    uint32_t segment; /* That ran last */
    uint64_t stride;  /* That was stated last */
    /* New strides pass through here, so that they can be coded many at a time. */
    uint64_t strides[STRIDE_BATCH + 2 * SEGMENT_MAX_ACCESSES];
    size_t strides_used, strides_read; /* When decoding */

    uint64_t code_address, created_threads;
    uint64_t fields[RECORD_KIND_COUNT][RECORD_MAX_FIELDS]; /* Of the last record of each kind */
};

void trace_codec_init(struct trace_codec *codec);
void trace_codec_deinit(struct trace_codec *codec);
/* Goes back to the start of the columns. The model stays. */
void trace_codec_rewind(struct trace_codec *codec);

/* Appends to the columns. */
void trace_encode(struct trace_codec *codec, const struct chunk *chunk);
/* Takes the next chunk from the columns. False if they are damaged. */
bool trace_decode(struct trace_codec *codec, struct chunk_buffer *buffer, struct chunk *chunk);

/* The parts that trace_records.c does. Decoding sets `record_words`. */
void trace_encode_records(struct trace_codec *codec, const struct chunk *chunk);
bool trace_decode_records(struct trace_codec *codec, struct chunk_buffer *buffer,
                          struct chunk *chunk);
void trace_codec_add_segment(struct trace_codec *codec, const struct segment *segment);

/* The parts that trace_strides.c does. Decoding gives how many it found, up to `most`. */
void trace_encode_strides(struct trace_codec *codec, const uint64_t *strides, size_t count);
size_t trace_decode_strides(struct trace_codec *codec, uint64_t *strides, size_t most);
