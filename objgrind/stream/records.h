/*
 * The event stream, in chunks. Needs no libc.
 *
 * Code is described once, as segments: a few adjacent instructions that always run together. A
 * chunk's words are runs of segments, as access_word.h gives them. Its records say all else that
 * happens: each is a header word, which says between which runs it stands, and a struct below.
 */
#pragma once

#include "objgrind/base/access_word.h"

enum {
    STREAM_VERSION = 1,
    SEGMENT_MAX_ACCESSES = 4,
    SEGMENT_MAX_INSTRUCTIONS = 24,
    STREAM_MAX_TEXT = 4096,
    CHUNK_MAX_WORDS = 32 * 1024,
    CHUNK_MAX_RECORD_WORDS = 8 * 1024,
    /* Readers load whole vectors, and may read this far beyond either end of the words. */
    CHUNK_MARGIN_WORDS = 16,
};

struct chunk {
    const uint64_t *words, *records;
    uint32_t word_count, record_words;
};

/* Room for one. */
struct chunk_buffer {
    uint32_t word_count, record_words;
    uint64_t margin[CHUNK_MARGIN_WORDS - 1];
    uint64_t words[CHUNK_MAX_WORDS];
    uint64_t records[CHUNK_MAX_RECORD_WORDS];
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
    RECORD_SIGNAL_ENTER,   /* struct range_record: the stack that it moves to, if any */
    RECORD_SIGNAL_RETURN,  /* No payload */
    RECORD_CONTROL,        /* struct control_record */
    RECORD_NAME,           /* struct name_record */
    RECORD_POOL,           /* struct pool_record */
    RECORD_TAP,            /* struct tap_record */
    RECORD_PHASE,          /* struct phase_record */
    RECORD_VALUE,          /* struct value_record */
    RECORD_WASTE,          /* struct waste_record */
    RECORD_SYNC,           /* struct sync_record */
    RECORD_KIND_COUNT,
};

struct record {
    uint16_t kind; /* enum record_kind */
    uint16_t payload_words;
    uint32_t position; /* How many of the chunk's words come before it */
    uint64_t payload[];
};

/* The first record, or the one after `record`; NULL if there is none. */
static inline const struct record *chunk_next_record(const struct chunk *chunk,
                                                     const struct record *record)
{
    const uint64_t *next = record ? record->payload + record->payload_words : chunk->records;
    return next < chunk->records + chunk->record_words ? (const struct record *)next : 0;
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
    int64_t file_time; /* When an executable file was last written, in nanoseconds; else 0 */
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

enum sync_action {
    SYNC_LOCK, /* It has got the lock at `address` */
    SYNC_LOCK_SHARED,
    SYNC_UNLOCK,
    SYNC_POST, /* To a semaphore */
    SYNC_TAKE,
    SYNC_JOIN,   /* It has joined the thread whose thread pointer is `address` */
    SYNC_WAIT,   /* It is about to sleep on a futex, on such a thread, or at 0 on neither */
    SYNC_WAKE,   /* Up to `count` of those that do */
    SYNC_SPIN,   /* It waits for a write to the `count` bytes at `address`; 0 if unknown */
    SYNC_AWAKE,  /* It has slept for some other reason */
    SYNC_SIGNAL, /* It signals a condition, most likely one that this lock guards */
    SYNC_ACTION_COUNT,
};

/* What orders the running thread against others. Sent only once there has been a second. */
struct sync_record {
    uint64_t action, address, count;
};

/* The recorder ends a thread's turn after this many chunks. */
static inline unsigned turn_chunks(unsigned live_threads)
{
    return live_threads <= 24 ? 4 : live_threads <= 80 ? 2 : 1;
}

enum control_action {
    CONTROL_START_COLLECTING,
    CONTROL_STOP_COLLECTING,
    CONTROL_TOGGLE_COLLECTING,
    CONTROL_START_SIMULATING,
    CONTROL_STOP_SIMULATING,
    CONTROL_ZERO_COUNTS,
};

static inline bool simulating_after(enum control_action action, bool before)
{
    return action == CONTROL_START_SIMULATING || (before && action != CONTROL_STOP_SIMULATING);
}

struct control_record {
    uint64_t action;
};

/* A whole RECORD_CONTROL, at position 0. */
union control_words {
    struct record record;
    uint64_t words[2];
};

#define control_words(action) ((union control_words){.words = {RECORD_CONTROL | 1 << 16, action}})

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

/* A tap fires, with a value. With a name, it is opened instead, and the value is its kind. */
struct tap_record {
    uint64_t id;
    int64_t value;
    char name[];
};

/* The program marks the start of a phase, for all its threads. */
struct phase_record {
    uint64_t reserved; /* 0 */
    char name[];
};

enum {
    VALUE_ARGUMENTS = 6
};

/* Part of a batch of values that a load gave, or that a register held as a function began. */
struct value_record {
    uint64_t instruction;
    uint64_t argument; /* 0 for a load, else from 1 in the order of the ABI */
    uint64_t bytes;
    uint64_t executions, repeats; /* Of the batch, in only one of its records */
    uint64_t value, count;
};

enum waste_record_kind {
    DEAD_STORE_RECORD,
    SILENT_STORE_RECORD,
    REDUNDANT_LOAD_RECORD,
    WASTE_RECORD_KINDS,
};

/* A batch of wasted accesses. A dead store is the earlier instruction, and the others the later. */
struct waste_record {
    uint64_t kind;
    uint64_t earlier, later;
    uint64_t address; /* Of the batch's last */
    uint64_t bytes;
};
