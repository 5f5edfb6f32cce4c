/*
 * The trace file, which docs/trace-format.md defines. Every later release must open what this one
 * writes: numbers here keep their meaning, and lists grow at their ends.
 */
#pragma once

#include "objgrind/base/vector.h"
#include "objgrind/stream/records.h"

#define TRACE_MAGIC "objgrind trace "
#define TRACE_FIRST_LINE TRACE_MAGIC "1\n"

enum trace_block {
    TRACE_FACTS = 'F',  /* One part: "key=value" texts, each ended by a NUL */
    TRACE_EVENTS = 'E', /* A part for each enum trace_column */
    TRACE_FILE = 'C',   /* Two parts: facts, and the contents */
    TRACE_END = 'Z',    /* Facts. More blocks follow if the program went on after a failed exec */
};

/* Little-endian, and followed by `bytes` of zstd frames, one for each part. */
struct block_header {
    uint32_t kind;
    uint32_t check; /* Of the other two, so that damage cannot hide a block */
    uint64_t bytes;
};

static inline uint32_t block_check(uint32_t kind, uint64_t bytes)
{
    return ~(kind + (uint32_t)bytes + (uint32_t)(bytes >> 32));
}

/* Like goes with like, which compresses better. */
enum trace_column {
    COLUMN_RECORDS,
    COLUMN_RUNS,   /* A byte for each run */
    COLUMN_JUMPS,  /* Segments that were not foreseen */
    COLUMN_WIDTHS, /* A byte for each new stride */
    COLUMN_BYTE_0, /* The strides' bytes, by significance */
    COLUMN_BYTE_1,
    COLUMN_BYTE_2,
    COLUMN_HIGH_BYTES,
    COLUMN_COUNT,
};

enum {
    /* In a run's byte. Its low bits say which accesses have a new stride. */
    RUN_TAKES_OTHER = 1 << 4,
    RUN_JUMPS = 1 << 5,
    WIDTH_REPEATS = 9, /* The stride that was stated last, by any site */
    /* No chunk adds more than this to a column. */
    COLUMN_CHUNK_BYTES = 24 * CHUNK_MAX_WORDS,
    EVENT_BLOCK_BYTES = 512 * 1024, /* A block ends with the chunk that passes this */
    COLUMN_BYTES = EVENT_BLOCK_BYTES + COLUMN_CHUNK_BYTES,
};

typedef VECTOR(uint8_t) byte_vector;

static inline uint64_t zigzag(int64_t value)
{
    return (uint64_t)value << 1 ^ (uint64_t)(value >> 63);
}

static inline int64_t unzigzag(uint64_t value)
{
    return (int64_t)(value >> 1 ^ -(value & 1));
}

static inline void put_number(uint8_t **at, uint64_t value)
{
    for (; value > 0x7f; value >>= 7)
        *(*at)++ = value | 0x80;
    *(*at)++ = value;
}

/* Reads ten bytes at most. */
static inline uint64_t get_number(uint8_t **at)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint8_t byte = *(*at)++;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            break;
    }
    return value;
}
