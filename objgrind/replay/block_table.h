/* Finds which of many disjoint blocks has an address, with a load or two and no search. */
#pragma once

#include "objgrind/base/access_word.h"
#include "objgrind/base/range_set.h"

enum {
    TABLE_PAGE_SHIFT = 12,
    TABLE_GRANULE_SHIFT = 4, /* As malloc aligns */
    LEAF_GRANULES = 1 << (TABLE_PAGE_SHIFT - TABLE_GRANULE_SHIFT),
};
#define TABLE_PAGES (NEAR_ADDRESS_LIMIT >> TABLE_PAGE_SHIFT) /* Far pages share with near ones */
#define PAGE_HAS_LEAF (1U << 31)
#define SHARED_GRANULE UINT32_MAX

/* Of a page: the block that touches each granule, or 0, or SHARED_GRANULE. */
typedef uint32_t leaf_granules[LEAF_GRANULES];

/* A block is the `value` of its range, from 1. */
struct block_table {
    struct range_set ranges;
    uint32_t *pages; /* The block that fills each, or 0, or PAGE_HAS_LEAF and a number */
    leaf_granules *leaves;
    size_t leaf_count, leaf_capacity;
};

void block_table_init(struct block_table *table);
void block_table_deinit(struct block_table *table);

/* These two are as those of a range_set, but no block may be larger than the table. */
bool block_table_add(struct block_table *table, struct range range);
bool block_table_take(struct block_table *table, uint64_t start, struct range *taken);

static inline const uint32_t *block_table_entry(const struct block_table *table, uint64_t address)
{
    const uint32_t *page = &table->pages[(address >> TABLE_PAGE_SHIFT) % TABLE_PAGES];
    return *page < PAGE_HAS_LEAF ? page
                                 : &table->leaves[*page - PAGE_HAS_LEAF]
                                                 [(address >> TABLE_GRANULE_SHIFT) % LEAF_GRANULES];
}

/* The only block that may hold the address, or 0. The caller checks its bounds. */
static inline uint32_t block_table_guess(struct block_table *table, uint64_t address)
{
    uint32_t block = *block_table_entry(table, address);
    if (likely(block != SHARED_GRANULE))
        return block;
    const struct range *range = range_set_next(&table->ranges, address);
    return range ? range->value : 0;
}
