/*
 * The event stream: 64-bit words, in chunks that hold whole records. Needs no libc.
 *
 * Code is described once, as segments: a few adjacent instructions that always run together.
 * A run of a segment is then one header word and the address of each of its accesses. Every other
 * record is a header word and one of the structs below.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    STREAM_VERSION = 1,
    SEGMENT_MAX_ACCESSES = 8,
    SEGMENT_MAX_INSTRUCTIONS = 28,
    SEGMENT_MAX_BYTES = 64,
    STREAM_MAX_SEGMENTS = 1 << 26,
    STREAM_MAX_TEXT = 4096,
    /* A chunk is followed by this many readable words, so that readers can copy whole vectors. */
    STREAM_READ_AHEAD = SEGMENT_MAX_ACCESSES,
};

enum record_kind {
    RECORD_SEGMENT,        /* struct segment. They are numbered from 0 as they arrive */
    RECORD_MAP,            /* struct map_record */
    RECORD_UNMAP,          /* struct range_record */
    RECORD_ALLOCATE,       /* struct allocate_record */
    RECORD_FREE,           /* struct address_record */
    RECORD_THREAD_CREATE,  /* struct thread_record: the running thread made this one */
    RECORD_THREAD_SWITCH,  /* struct thread_record: what follows is this thread's */
    RECORD_THREAD_EXIT,    /* struct thread_record */
    RECORD_THREAD_STACK,   /* struct range_record, for the running thread */
    RECORD_THREAD_POINTER, /* struct address_record, for the running thread */
    RECORD_SIGNAL_ENTER,   /* No payload */
    RECORD_SIGNAL_RETURN,  /* No payload */
    RECORD_CONTROL,        /* struct control_record */
    RECORD_NAME,           /* struct name_record */
    RECORD_POOL,           /* struct pool_record */
    RECORD_KIND_COUNT,
};

/* The low four bits of a header are a run's count of addresses, or this. */
enum {
    HEADER_RECORD = 15
};

static inline uint64_t run_header(uint32_t segment, unsigned accesses)
{
    return (uint64_t)segment << 4 | accesses;
}

static inline uint64_t record_header(enum record_kind kind, uint32_t payload_words)
{
    return (uint64_t)payload_words << 32 | kind << 4 | HEADER_RECORD;
}

static inline bool header_is_run(uint64_t header)
{
    return (header & 15) != HEADER_RECORD;
}

static inline uint32_t header_segment(uint64_t header)
{
    return (uint32_t)header >> 4;
}

static inline enum record_kind header_kind(uint64_t header)
{
    return (uint32_t)header >> 4;
}

/* The words that follow the header. */
static inline uint32_t header_payload(uint64_t header)
{
    return header_is_run(header) ? header & 15 : header >> 32;
}

enum segment_ending {
    ENDS_PLAINLY,   /* Falls through or jumps */
    ENDS_IN_CALL,   /* Its last access stores the return address */
    ENDS_IN_RETURN, /* Its last access loads the return address */
};

/* A write to what the same instruction has just read is one access, and counts as a read. */
enum access_flags {
    ACCESS_READS = 1,
    ACCESS_WRITES = 2,
    ACCESS_ATOMIC = 4,
};

struct segment {
    uint64_t address;
    uint8_t instruction_count, access_count;
    uint8_t ending;    /* enum segment_ending */
    uint8_t continued; /* 1 if an earlier segment has fetched the first instruction */
    uint8_t lengths[SEGMENT_MAX_INSTRUCTIONS];
    struct segment_access {
        uint8_t instruction, bytes, flags;
    } accesses[SEGMENT_MAX_ACCESSES];
};

/* The address of an instruction, or the segment's end for `instruction_count`. */
static inline uint64_t segment_instruction_address(const struct segment *segment, unsigned index)
{
    uint64_t address = segment->address;
    for (unsigned i = 0; i < index; i++)
        address += segment->lengths[i];
    return address;
}

struct address_record {
    uint64_t address;
};

struct range_record {
    uint64_t address, bytes;
};

enum map_flags {
    MAP_IS_EXECUTABLE = 1,
    MAP_IS_ALLOCATORS = 2, /* Made inside malloc */
    MAP_IS_BREAK = 4,      /* The brk heap grew */
};

struct map_record {
    uint64_t address, bytes;
    uint64_t file_offset;
    uint64_t flags;
    char path[]; /* Empty if anonymous */
};

/* Comes just after the allocator has returned. */
struct allocate_record {
    uint64_t address, bytes;
    uint64_t replaces; /* The block that realloc was given, or 0 */
    uint64_t return_address;
    uint64_t by_argument; /* 1 if the pointer was stored through the first argument */
};

/* Threads are numbered from 0 as they are created, and no number is used twice. */
struct thread_record {
    uint64_t thread;
};

enum control_action {
    CONTROL_START_COLLECTING,
    CONTROL_STOP_COLLECTING,
    CONTROL_TOGGLE_COLLECTING,
    CONTROL_START_SIMULATING,
    CONTROL_STOP_SIMULATING,
    CONTROL_ZERO_COUNTS,
};

struct control_record {
    uint64_t action;
};

/* The program names a range. An empty name takes the name away. */
struct name_record {
    uint64_t address, bytes;
    char name[];
};

enum pool_action {
    POOL_ALLOCATE,
    POOL_FREE,
    POOL_RESIZE, /* The block at `replaces` is now at `address` */
    POOL_TRIM,   /* Frees the pool's blocks outside the range; all of them if it is empty */
    POOL_MOVE,   /* The pool `replaces` is now called `pool` */
    POOL_NAME,
};

/* The program describes an allocator of its own. Pool 0 holds the MALLOCLIKE blocks. */
struct pool_record {
    uint64_t action, pool;
    uint64_t address, bytes;
    uint64_t replaces;
    uint64_t code_address; /* Of the request */
    char name[];
};
