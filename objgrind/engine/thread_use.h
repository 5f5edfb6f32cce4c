/*
 * The collector of a run with several threads: their costs, what they share, where in each object
 * they go, and who touches each page first. The engine adds it when it begins to weave.
 */
#pragma once

#include "objgrind/engine/flat_type.h"
#include "objgrind/engine/ledger.h"
#include "objgrind/engine/weave.h"

void thread_use_attach(struct ledger *ledger, const struct engine_options *options,
                       const struct weave *weave);

/* The rest is for its own files. Objects and sites are the engine's. */

struct touched_place {
    uint32_t thread, site, object; /* The site may be NO_INDEX */
    uint32_t field;                /* Of the object's flat type, or NO_INDEX */
};

struct sharing_count {
    struct sharing_key {
        struct touched_place victim, writer;
        uint8_t kind, scope, role;
        uint8_t unused;
        uint32_t outcome;
    } key;
    uint64_t misses, address;
};

struct range_count {
    uint32_t site;
    struct profile_thread_range range;
};

/* A majority vote on each page's misses. */
struct page_vote {
    uint64_t page;
    uint32_t object, first_thread, leader;
    uint64_t lead, misses;
};

struct page_uses {
    VECTOR(struct profile_page_use) rows;
    struct index_map by_key;
};

static inline void page_uses_deinit(struct page_uses *uses)
{
    vector_free(&uses->rows);
    index_map_deinit(&uses->by_key);
}

struct element_type {
    bool is_known;
    struct flat_type flat; /* Its `type` is NULL if the elements have none */
};

/* All that OBJGRIND_ZERO_STATS forgets. A zeroed one is empty. */
struct thread_counts {
    VECTOR(struct costs) costs;
    VECTOR(struct sharing_count) sharings;
    VECTOR(struct profile_transfer) transfers;
    VECTOR(struct range_count) ranges;
    struct index_map sharing_by_key, transfer_by_key, range_by_key;
    struct page_uses gone_pages;
    struct recent_loss {
        uint64_t hash;
        uint32_t row; /* Of `sharings` */
    } recent[512];
};

struct thread_use {
    struct ledger *ledger;
    const struct weave *weave;
    bool is_exact;
    struct thread_counts counts;

    uint32_t thread; /* Whose `outcomes` are */
    bool has_outcomes;
    uint32_t outcomes[AS_WRITE + 1][1 << OUTCOME_BITS];
    uint64_t words_since_totals;

    const struct line_handover *handover; /* The next, in that chunk */
    uint64_t chunk_serial;
    uint64_t epoch;                    /* Changes whenever objects may */
    struct span blocks[16];            /* Recent ones, by object */
    VECTOR(struct element_type) types; /* By object */
    struct arena arena;

    size_t until_look;
    uint64_t looks;
    uint32_t *vote_of_page; /* From 1; REMAPPED_PAGE if it has none, and is not the first there */
    VECTOR(struct page_vote) votes;
    uint64_t misses_seen;
};

static inline uint32_t site_of_word(const uint64_t *word)
{
    unsigned access = 0;
    while (!word_is_fetch(*--word))
        access++;
    return site_of(fetch_segment(*word), access);
}

/* thread_use.c */
uint32_t thread_use_object(struct thread_use *use, uint64_t address);
struct span thread_use_block(struct thread_use *use, uint32_t object, uint64_t address);
uint32_t thread_use_instruction(struct thread_use *use, struct catalogue *catalogue, uint32_t site);

/* thread_sharing.c */
void count_handovers(struct thread_use *use, const struct observed_runs *runs);
void export_sharing(struct thread_use *use, struct catalogue *catalogue);

/* thread_places.c */
void places_init(struct thread_use *use);
void places_deinit(struct thread_use *use);
/* True if it is the thread's first access from that site to that object. */
bool note_range(struct thread_use *use, const uint64_t *word);
void sample_ranges(struct thread_use *use, const struct observed_runs *runs);
void vote_on_page(struct thread_use *use, uint64_t address, uint64_t misses);
void retire_pages(struct thread_use *use, const struct range_record *range);
void export_places(struct thread_use *use, struct catalogue *catalogue);
