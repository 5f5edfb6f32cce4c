/*
 * A profile: all that one run measured, with the names needed to read it without the binaries.
 *
 * Tables refer to one another by index, with NO_INDEX for none. Strings belong to `strings`;
 * NULL is unknown. Line 0 is unknown. A zeroed profile is empty.
 * A table or column that schema.c describes is read, written, merged and freed with no more code.
 */
#pragma once

#include <stdio.h>

#include "objgrind/base/error.h"
#include "objgrind/base/string_table.h"
#include "objgrind/profile/detail_rows.h"
#include "objgrind/profile/events.h"
#include "objgrind/profile/thread_rows.h"
#include "objgrind/profile/traffic_rows.h"
#include "objgrind/profile/value_rows.h"

/* How far a pass over a large table looks ahead, to fetch what it will need from memory. */
enum {
    ROWS_AHEAD = 8
};

struct source_position {
    const char *file; /* With its folder */
    uint32_t line;
};

struct profile_cache {
    const char *name; /* "I1", "D1", "L2" or "LL" */
    uint64_t bytes;
    uint32_t ways, line;
    const char *traits; /* "plru,physical"; NULL for LRU and virtual addresses */
};

struct profile_module {
    const char *path;
    const char *build_id; /* Hexadecimal */
    bool has_debug_info;
};

struct profile_function {
    const char *name;   /* Demangled, as the source has it */
    const char *symbol; /* As the linker has it */
    uint32_t module;
    uint64_t address; /* As in the ELF file */
    uint64_t bytes;
    struct source_position source;
};

/* A loop of the source: its unrolled, vectorised and inlined copies are one. */
struct profile_loop {
    uint32_t function; /* The function whose code holds it */
    uint32_t parent;   /* The loop around it, which has a lower index */
    const char *owner; /* The function in whose source it stands, which may be inlined */
    uint64_t address;  /* Of its first instruction, as in the ELF file */
    struct source_position source;
};

struct profile_instruction {
    uint32_t function; /* Never NO_INDEX */
    uint32_t loop;     /* The innermost */
    uint64_t address;  /* As in the ELF file */
    struct source_position source;
};

enum object_kind {
    OBJECT_HEAP,
    OBJECT_STATIC,
    OBJECT_STACK,
    OBJECT_TLS,
    OBJECT_MAPPING,
    OBJECT_ALLOCATOR,
    OBJECT_OTHER,
    OBJECT_KIND_COUNT,
};

struct profile_object {
    const char *name; /* Unique in the profile */
    enum object_kind kind;
    const char *type;
    struct source_position site; /* Where it was allocated or declared */
    const char *function;        /* The function that holds `site` */
    uint32_t module;             /* A static's */
    uint64_t address;            /* A static's, as in the ELF file */
    uint64_t bytes;              /* The most that was alive at once */
    uint64_t total_bytes;        /* Over all its blocks */
    uint64_t blocks;
    /* In instructions since the start: its first block's birth, and its last block's death. */
    uint64_t born, died;
    /* The same in every run, where the name may not be. NULL stands for its kind, site and name. */
    const char *identity;
    bool is_hidden; /* By a filter, which has dropped its costs. Not in the file */
};

/*
 * One return address of an allocation context. An object has one context or more; the frames of
 * each are adjacent, from the allocator's caller (depth 0) outwards, as far as identifies it.
 */
struct profile_allocation_frame {
    uint32_t object;
    uint32_t depth;
    uint32_t module;
    uint64_t return_address; /* As in the ELF file */
    const char *function;
    struct source_position source; /* Of the call */
    uint64_t least_bytes;          /* Smaller blocks from this context may be another object's */
};

/* What one instruction cost on one object. With no object, the row has its fetch events. */
struct profile_cost {
    uint32_t instruction;
    uint32_t object;
    uint32_t counts; /* For profile_add_counts */
};

/* Calls from one instruction to one function, with all that they cost until they returned. */
struct profile_call {
    uint32_t instruction;
    uint32_t callee;
    uint64_t calls;
    uint32_t counts;
};

/* How often one instruction jumped to another. Calls and returns are not jumps. */
struct profile_jump {
    uint32_t instruction, target;
    uint64_t count;
};

/* As much of a basic block as comes from one source line. A function's are adjacent, in order. */
struct profile_block {
    uint32_t function;
    uint32_t bytes;
    uint64_t address; /* As in the ELF file */
    uint64_t runs;
    struct source_position source;
    bool continues; /* The same block as the row before */
};

/* In a merged profile: how one measure of one object varies over the ranks. */
struct profile_spread {
    uint32_t object;
    const char *measure; /* An event, a level's data misses ("D1m", "D2m", "DLm"), or "bytes" */
    uint64_t ranks;      /* Those in which it was not zero; the next three cover only these */
    uint64_t least, total, most;
};

/* What the processor's counters read over a sampled run. 0 was not counted. */
struct counted_events {
    uint64_t instructions, l1_load_misses, ll_load_misses;
};

struct profile {
    const char *source; /* "simulation", or a name from sampling.h */
    const char *model;  /* "host" or "cachegrind" */
    const char *command, *host, *processor;
    uint64_t pid;
    uint64_t ranks;   /* How many runs were merged into this one; 0 if it is a run's own */
    bool complete;    /* False if the program was killed, and its last events are missing */
    event_set events; /* Those that were measured: any other is unknown, not zero */

    bool has_full_detail;  /* The tables of detail_rows.h cover every access, and not bursts */
    bool has_exact_stalls; /* Likewise for stall_events() */

    uint64_t sample_period; /* Events, or nanoseconds, for each sample; 0 if it varied */
    uint64_t lost_samples;
    struct counted_events counted;

    VECTOR(struct profile_cache) caches;
    VECTOR(struct profile_module) modules;
    VECTOR(struct profile_function) functions;
    VECTOR(struct profile_loop) loops;
    VECTOR(struct profile_instruction) instructions;
    VECTOR(struct profile_object) objects;
    VECTOR(struct profile_allocation_frame) allocation_frames;
    VECTOR(struct profile_cost) costs;
    VECTOR(struct profile_call) calls;
    VECTOR(struct profile_jump) jumps;
    VECTOR(struct profile_block) blocks;
    VECTOR(struct profile_value_site) value_sites;
    VECTOR(struct profile_value) values;
    VECTOR(struct profile_waste) wastes;
    VECTOR(struct profile_spread) spreads;
    VECTOR(struct profile_use) uses;
    VECTOR(struct profile_bar) distances, set_misses;
    VECTOR(struct profile_eviction) evictions;
    VECTOR(struct profile_type) types;
    VECTOR(struct profile_field) fields;
    VECTOR(struct profile_element) elements;
    VECTOR(struct profile_field_use) field_uses;

    VECTOR(struct profile_phase) phases;
    VECTOR(struct profile_transition) transitions;
    VECTOR(struct profile_traffic) traffic;
    VECTOR(struct profile_curve_point) curve_points;

    VECTOR(struct profile_thread) threads;
    VECTOR(struct profile_thread_cost) thread_costs;
    VECTOR(struct profile_sharing) sharings;
    VECTOR(struct profile_transfer) transfers;
    VECTOR(struct profile_thread_range) thread_ranges;
    VECTOR(struct profile_page_use) page_uses;

    struct string_table strings;
    VECTOR(uint64_t) packed_counts; /* Most rows have one or two events, so zeros are not kept */
};

void profile_deinit(struct profile *profile);

/* Stores a row's counts, and returns the value for its `counts` member. */
uint32_t profile_store_counts(struct profile *profile, const struct costs *costs);
/* The same where the events that are not zero are known. No other count is read. */
uint32_t profile_store_some_counts(struct profile *profile, const struct costs *costs,
                                   event_set nonzero);

/* A row's counts, as costs_pack leaves them. Storing more counts may move them. */
static inline const uint64_t *profile_packed_counts(const struct profile *profile, uint32_t counts)
{
    static const uint64_t none;
    return counts ? &profile->packed_counts.items[counts] : &none;
}

/* Adds a row's counts to `sum`. */
static inline void profile_add_counts(const struct profile *profile, uint32_t counts,
                                      struct costs *sum)
{
    costs_add_packed(sum, profile_packed_counts(profile, counts));
}

/* Adds `more` to a row's counts, in place where it can, and returns their new value. */
uint32_t profile_grow_counts(struct profile *profile, uint32_t counts, const struct costs *more);
/* The same for packed counts, which are not this profile's own. */
uint32_t profile_grow_packed_counts(struct profile *profile, uint32_t counts, const uint64_t *more);

/* "heap". */
const char *object_kind_name(enum object_kind kind);
/* "false". */
const char *sharing_kind_name(enum sharing_kind kind);

/* Fills a zeroed profile, and checks every reference in it. */
MUST_CHECK struct error *profile_read(struct profile *profile, const char *path);
/* Whether the file starts as a profile that profile_read takes. */
bool is_profile_file(const char *path);
/* A failed write is left in the stream's error flag. */
void profile_write(const struct profile *profile, FILE *stream);
