/*
 * The finer collector: strides, re-conflict distances, set pressure, evictors, line use and fields.
 * They share one pass over the words, and one plain model of each cache.
 */
#pragma once

#include "objgrind/engine/bursts.h"
#include "objgrind/engine/flat_type.h"
#include "objgrind/engine/ledger.h"
#include "objgrind/engine/plain_cache.h"

/* With --detail=yes, and without. */
extern const struct collector detail_collector, burst_collector;

enum {
    DISTANCE_BUCKETS = 16, /* 0, 1, 2 to 3, 4 to 7, and so on */
    LISTED_MISSES = 5,
    /* Stands for instructions where a line's object is wanted. */
    CODE_OBJECT = UNKNOWN_OBJECT,
};

#define NO_DISTANCE UINT64_MAX

/* Misses by distance and by set. Most probes have few, and list them in place of 640 bytes of bars.
 */
struct miss_histogram {
    uint64_t *bars; /* The distances, and then the sets. NULL while the list has room */
    uint32_t listed_count;
    struct listed_miss {
        uint16_t set;
        uint16_t bucket; /* DISTANCE_BUCKETS if it has no distance */
    } listed[LISTED_MISSES];
};

static inline void add_miss_to_bars(uint64_t *bars, struct listed_miss miss)
{
    bars[DISTANCE_BUCKETS + miss.set]++;
    if (miss.bucket < DISTANCE_BUCKETS)
        bars[miss.bucket]++;
}

/* What the reads, or the writes, of one instruction did to one object. */
struct probe {
    uint32_t site, object;
    uint32_t type; /* In `types`, or NO_INDEX */
    uint32_t bytes;
    struct seen_counts seen;

    uint64_t last_address, stride, stride_votes;
    /* All its offsets in their blocks are `first_offset` plus multiples of `period`. */
    uint64_t first_offset, period;
    uint32_t last_fields; /* The row of `field_counts` that it used last, or NO_INDEX */
    bool changes_fields;

    uint64_t short_distances, fetched_lines, used_bytes;
    struct miss_histogram histogram;
};

/* A probe's accesses that covered exactly these fields. */
struct field_counts {
    uint32_t probe;
    uint16_t first, last;
    struct seen_counts seen;
};

struct eviction_count {
    uint32_t probe, level, by;
    uint64_t count;
};

/* All that OBJGRIND_ZERO_STATS forgets. A zeroed one is empty. */
struct detail_counts {
    VECTOR(struct probe) probes;
    VECTOR(struct field_counts) field_counts;
    VECTOR(struct eviction_count) evictions;
    struct index_map probe_numbers, field_numbers, eviction_numbers;
    struct recent_probe {
        uint64_t key; /* Object and site */
        uint32_t probe;
    } recent[1024];
    struct arena arena;
};

struct detail {
    bool is_exact;
    struct bursts bursts;
    struct ledger *ledger; /* NULL in the sampler, which makes its own probes */
    struct address_space *space;
    bool simulating;
    struct detail_counts counts;

    struct plain_cache caches[OUTCOME_LEVELS];
    uint64_t miss_clock, first_miss; /* L1 data misses so far, and when the caches were emptied */
    uint64_t *last_misses;           /* For each set of L1, by `miss_clock` */

    struct span blocks[16]; /* Recent ones, by object; forgotten whenever objects may change */
    VECTOR(struct flat_type) types;
    struct index_map type_numbers;
    struct arena arena;
};

/* One data access, as each measurement gets it. */
struct seen_access {
    uint64_t word;
    outcome_t outcome;
    uint32_t object;
    uint32_t probe; /* NO_INDEX while nothing is counted */
};

static inline void count_access(struct seen_counts *seen, const struct seen_access *access)
{
    seen->accesses++;
    for (unsigned level = 0; access->outcome && level < OUTCOME_LEVELS; level++)
        seen->misses[level] += outcome_class(access->outcome, level) != NO_MISS;
}

/* detail.c */
uint32_t detail_add_probe(struct detail *detail, uint32_t site, const struct seen_access *access);
void detail_free(void *state);

/* detail_lines.c: evictors, line use, distances and sets. */
void detail_empty_caches(struct detail *detail);
/* `distance` is in misses since the last in that set, or NO_DISTANCE. */
void detail_count_miss(struct detail *detail, struct probe *probe, uint32_t set, uint64_t distance);
void detail_follow_lines(struct detail *detail, const struct seen_access *access);
/* An instruction that missed L1 competes with data below it. */
void detail_follow_fetch(struct detail *detail, uint64_t fetch, const struct miss *miss);

/* detail_fields.c */
uint32_t detail_type_of(struct detail *detail, uint32_t object);
/* Notes the block that the probe's next accesses fall in, from its first element on. */
struct span *detail_keep_block(struct detail *detail, const struct probe *probe, struct span block);
void detail_count_fields(struct detail *detail, const struct seen_access *access);
/* For each object that has probes and no type, the size of its elements, or 0. Free it. */
uint64_t *detail_infer_sizes(const struct detail *detail);

/* detail_export.c */
void detail_export(void *state, struct catalogue *catalogue);
/* `rows` comes with each probe's instruction in the profile, and leaves with its use. */
void detail_export_probes(const struct detail *detail, struct catalogue *catalogue, uint32_t *rows);
