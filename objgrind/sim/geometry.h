/* The shapes of caches. Neither the ways nor the number of sets need be a power of two. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "objgrind/base/error.h"

enum {
    CACHE_MIN_LINE = 32, /* So that the widest register spans two lines at most */
    CACHE_MAX_LINE = 4096,
    CACHE_MAX_WAYS = 4096,
    CACHE_MAX_LINES = 1 << 25,
    FIRST_LEVEL_MAX_SLOTS = 1 << 14,
    MOST_WAYS_WITHOUT_LRU = 32,
    SMALL_PAGE_SHIFT = 12,
};

enum replacement {
    REPLACE_LRU,
    REPLACE_PLRU,
    REPLACE_RRIP,
};

struct cache_geometry {
    uint64_t bytes; /* 0 for a level that is absent */
    uint32_t ways, line;
    enum replacement replacement;
    /* If not 0, the cache is indexed by physical address, and pages have 2 to this power bytes. */
    unsigned page_shift;
    bool is_buffered; /* A pseudo-LRU D1 whose lines arrive late: see buffered_cache.h */
};

enum cache_name {
    CACHE_I1,
    CACHE_D1,
    CACHE_L2,
    CACHE_LL,
    CACHE_NAME_COUNT
};

enum {
    TLB_LEVELS = 2
};

struct tlb_geometry {
    uint32_t entries, ways;
};

/* Where a miss of L1 finds its line. */
enum supplier {
    SUPPLIER_L2,
    SUPPLIER_LL,
    SUPPLIER_MEMORY,
    SUPPLIER_COUNT
};

/* How a miss relates to those before it, the cheapest first. */
enum pattern {
    PATTERN_PREFETCHED,
    PATTERN_REGULAR, /* Its address needs no other miss's data, so that they overlap */
    PATTERN_IRREGULAR,
    PATTERN_COUNT
};

/* In cycles beyond a hit. An irregular miss's are those of one that waits for the last. */
struct latencies {
    uint32_t misses[SUPPLIER_COUNT][PATTERN_COUNT];
    uint32_t tlbs[TLB_LEVELS]; /* Of a miss in the first alone, and in both */
};

struct machine {
    struct cache_geometry caches[CACHE_NAME_COUNT];
    uint32_t page_shift;
    struct tlb_geometry tlbs[TLB_LEVELS]; /* For data */
    struct latencies latencies;
};

/* "D1". */
const char *cache_name_text(enum cache_name name);

/* "plru". */
const char *replacement_name(enum replacement replacement);

/* Sets the traits that a list such as "plru,physical" names. Pages are small. */
MUST_CHECK struct error *cache_traits_parse(const char *text, struct cache_geometry *geometry);
/* Those that differ from a plain cache's, as that reads them; or NULL. */
const char *cache_traits_text(const struct cache_geometry *geometry);
/* What cache_geometry_parse reads. Free it. */
char *cache_geometry_text(const struct cache_geometry *geometry);
/* Reads "bytes,ways,line", perhaps with traits after it, and checks it. */
MUST_CHECK struct error *cache_geometry_parse(enum cache_name name, const char *text,
                                              struct cache_geometry *geometry);
MUST_CHECK struct error *cache_geometry_check(enum cache_name name,
                                              const struct cache_geometry *geometry);

static inline uint32_t cache_geometry_sets(const struct cache_geometry *geometry)
{
    return geometry->bytes / geometry->line / geometry->ways;
}

/* How many bits of a line's number lie within its page; 0 if addresses are virtual. */
static inline unsigned cache_page_bits(const struct cache_geometry *geometry)
{
    return geometry->page_shift ? geometry->page_shift - __builtin_ctz(geometry->line) : 0;
}

/*
 * Where a line lies in physical memory: each page has a frame as if at random, and the same in
 * every run. For a uint32_t, or a vector of them.
 */
#define PHYSICAL_LINE(line, page_bits)                                                             \
    ({                                                                                             \
        __auto_type mixed_ = ((line) >> (page_bits)) * 0x9e3779b1U;                                \
        mixed_ = (mixed_ ^ mixed_ >> 15) * 0x85ebca6bU;                                            \
        (line) ^ (mixed_ ^ mixed_ >> 16) << (page_bits);                                           \
    })
