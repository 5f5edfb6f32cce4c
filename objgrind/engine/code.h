/* What the ledger knows of each segment: whose code it is, and how often it has run. */
#pragma once

#include "objgrind/engine/modules.h"
#include "objgrind/engine/options.h"
#include "objgrind/engine/segment_store.h"

enum segment_role {
    ROLE_ENTERS = 1, /* The first of a function, or code in no known function */
    ROLE_RETURNS = 2,
    ROLE_CALLS = 4,
    ROLE_STUB = 8,
    ROLE_LOOSE = 16,      /* In no known function */
    ROLE_TOGGLES = 32,    /* It enters a function that --toggle-collect names */
    ROLE_HAS_LOCALS = 64, /* It enters a function with large arrays in its frame */
};

/* A weight packs what one run adds to four counts, so that a stretch of runs sums at one go. */
enum {
    WEIGHT_WORDS = 0,
    WEIGHT_READS = 12,
    WEIGHT_WRITES = 24,
    WEIGHT_INSTRUCTIONS = 36,
    WEIGHT_MARKS = 56,    /* Not a count: a bit for each access, and MARK_TRANSFER */
    MARK_TRANSFER = 0x80, /* It enters or leaves a function */
    WEIGHT_FIELD_MASK = (1 << 12) - 1,
    WEIGHT_INSTRUCTION_MASK = (1 << 16) - 1,
    /* The most words in a stretch, less those of its last run. */
    STRETCH_WORDS = 2048,
};

/* All that a run reads or writes, in one cache line. */
struct segment_state {
    /* An access is to its site's bound object if its word is from `low` to `low + reach`. */
    _Alignas(64) uint64_t low[SEGMENT_MAX_ACCESSES];
    int32_t reach[SEGMENT_MAX_ACCESSES]; /* -1 while the site is not bound */
    uint64_t weight;
    uint32_t runs;                      /* Since the last sweep */
    uint32_t roles : 8, last_edge : 24; /* Of the call graph; 0 if none */
};

struct segment_details {
    uint32_t objects[SEGMENT_MAX_ACCESSES];  /* Each site's usual one, or NO_INDEX */
    uint32_t charged[SEGMENT_MAX_ACCESSES];  /* How many of `runs` are in the tally */
    uint16_t bindings[SEGMENT_MAX_ACCESSES]; /* 0 if none */
    uint64_t swept_runs;
    uint64_t address; /* As in the ELF file */
    uint32_t function;
};

struct code {
    const struct segment_store *segments;
    struct modules *modules;
    const pattern_list *toggle_functions;
    struct segment_state *states;
    size_t state_capacity;
    size_t prepared_segments; /* See preparation.h */
    VECTOR(struct segment_details) details;
};

/* A site is one access of one segment. */
enum {
    SITE_BITS = 28
};

static inline uint32_t site_of(uint32_t segment, unsigned access)
{
    return segment * SEGMENT_MAX_ACCESSES + access;
}

void code_init(struct code *code, const struct segment_store *segments, struct modules *modules,
               const pattern_list *toggle_functions);
void code_deinit(struct code *code);

/* Takes in the next segment, as the modules now lie. */
void code_describe_next(struct code *code);
/* Where an instruction of a segment is; its end for `instruction_count`. */
struct code_place code_place_of(const struct code *code, uint32_t index, unsigned instruction);
struct code_place code_end_of(const struct code *code, uint32_t segment);
