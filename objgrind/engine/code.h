/* What the ledger knows of each segment: whose code it is, and how often it has run. */
#pragma once

#include <emmintrin.h>

#include "objgrind/engine/modules.h"
#include "objgrind/engine/options.h"
#include "objgrind/engine/segment_store.h"

enum segment_role {
    ROLE_ACCESSES = 15, /* A bit for each */
    ROLE_ENTERS = 16,   /* The first of a function, or code in no known function */
    ROLE_RETURNS = 32,
    ROLE_TOGGLES = 64,     /* It enters a function that --toggle-collect names */
    ROLE_HAS_LOCALS = 128, /* It enters a function with large arrays in its frame */
    ROLE_CALLS = 256,
    ROLE_STUB = 512,
    ROLE_LOOSE = 1024,           /* In no known function */
    ROLE_MAY_HAVE_LOCALS = 2048, /* Stays while ROLE_HAS_LOCALS comes and goes: see locals.h */
};

/*
 * A weight packs what one run adds to four counts, so that a stretch of runs sums at one go. Its
 * low byte is left free for roles.
 */
enum {
    WEIGHT_WORDS = 8,
    WEIGHT_READS = 20,
    WEIGHT_WRITES = 32,
    WEIGHT_INSTRUCTIONS = 44,
    WEIGHT_FIELD_MASK = (1 << 12) - 1,
    WEIGHT_INSTRUCTION_MASK = (1 << 16) - 1,
    /* The most words in a stretch, less those of its last window. */
    STRETCH_WORDS = 2048,
};

static inline size_t weight_words(uint64_t weight)
{
    return weight >> WEIGHT_WORDS & WEIGHT_FIELD_MASK;
}

/* All that a run reads or writes, in one cache line. */
struct segment_state {
    /* An access is to its site's bound object if its word is one of `reach` from `low` on. */
    _Alignas(64) uint64_t low[SEGMENT_MAX_ACCESSES];
    uint32_t reach[SEGMENT_MAX_ACCESSES]; /* 0 while the site is not bound */
    uint64_t weight;
    uint32_t runs; /* Since the last sweep */
    uint32_t roles;
};

/* What is known of one access of a segment or of a path, beside its bounds. See charges.h. */
struct access_watch {
    uint32_t object;  /* The usual one, or NO_INDEX */
    uint32_t charged; /* How many of its runs are in the tally */
    uint32_t site;
    uint16_t binding;  /* 0 if none */
    uint16_t reviewed; /* The low bits of the address last reviewed */
};

struct segment_details {
    uint64_t swept_runs;
    uint64_t address; /* As in the ELF file */
    uint32_t function;
};

struct code {
    const struct segment_store *segments;
    struct modules *modules;
    const pattern_list *toggle_functions;
    struct segment_state *states;
    struct access_watch *watches; /* Those of the paths, and then those of the sites */
    size_t state_capacity;
    size_t prepared_segments, prepared_objects; /* See preparation.h */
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

enum {
    MAX_PATHS = 4096,
    WATCHES_PER_PATH = 32, /* One for each word */
    FIRST_SITE_WATCH = MAX_PATHS * WATCHES_PER_PATH,
};

static inline uint32_t path_watch(uint32_t path, unsigned word)
{
    return path * WATCHES_PER_PATH + word;
}

static inline uint32_t site_watch(uint32_t site)
{
    return FIRST_SITE_WATCH + site;
}

/* How many data words stand between this word and the fetch word before it. */
static inline unsigned accesses_before(const uint64_t *word)
{
    __m128 high_halves = _mm_shuffle_ps(_mm_loadu_ps((const float *)(word - 4)),
                                        _mm_loadu_ps((const float *)(word - 2)), 0xdd);
    return __builtin_clz(_mm_movemask_ps(high_halves) << 1 | 1) - (31 - SEGMENT_MAX_ACCESSES);
}

void code_init(struct code *code, const struct segment_store *segments, struct modules *modules,
               const pattern_list *toggle_functions);
void code_deinit(struct code *code);

/* Takes in the next segment, as the modules now lie. */
void code_describe_next(struct code *code);
/* Where an instruction of a segment is; its end for `instruction_count`. */
struct code_place code_place_of(const struct code *code, uint32_t index, unsigned instruction);
/* That of the instruction which makes the access. */
struct code_place code_place_of_site(const struct code *code, uint32_t site);
struct code_place code_end_of(const struct code *code, uint32_t segment);
