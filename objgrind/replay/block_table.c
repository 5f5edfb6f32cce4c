#include "objgrind/replay/block_table.h"

#define PAGE_BYTES (1ULL << TABLE_PAGE_SHIFT)
#define SHARED_PAGE PAGE_HAS_LEAF /* All the granules of the first leaf are shared */

static uint32_t add_leaf(struct block_table *table, uint32_t block)
{
    if (table->leaf_count == table->leaf_capacity) {
        size_t bytes = table->leaf_count * sizeof(*table->leaves);
        table->leaves = sparse_grow(table->leaves, bytes, 2 * bytes);
        table->leaf_capacity *= 2;
    }
    for (unsigned i = 0; i < LEAF_GRANULES; i++)
        table->leaves[table->leaf_count][i] = block;
    return PAGE_HAS_LEAF + table->leaf_count++;
}

void block_table_init(struct block_table *table)
{
    *table = (struct block_table){.pages = sparse_alloc(TABLE_PAGES * sizeof(*table->pages)),
                                  .leaf_capacity = 1024};
    table->leaves = sparse_alloc(table->leaf_capacity * sizeof(*table->leaves));
    sparse_use_huge_pages(table->leaves, table->leaf_capacity * sizeof(*table->leaves));
    add_leaf(table, SHARED_GRANULE);
}

void block_table_deinit(struct block_table *table)
{
    range_set_deinit(&table->ranges);
    sparse_free(table->pages, TABLE_PAGES * sizeof(*table->pages));
    sparse_free(table->leaves, table->leaf_capacity * sizeof(*table->leaves));
}

/* Where the range has the block `old`, it gets `new`. Where it has another, it is shared. */
static void mark(struct block_table *table, struct range range, uint32_t old, uint32_t new)
{
    for (uint64_t start = range.start, end; start < range.end; start = end) {
        end = start + min(PAGE_BYTES - start % PAGE_BYTES, range.end - start);
        uint32_t *page = &table->pages[start / PAGE_BYTES % TABLE_PAGES];
        if (end - start == PAGE_BYTES && *page < PAGE_HAS_LEAF) {
            *page = *page == old ? new : SHARED_PAGE;
            continue;
        }
        if (*page < PAGE_HAS_LEAF)
            *page = add_leaf(table, *page);
        uint32_t *leaf = table->leaves[*page - PAGE_HAS_LEAF];
        for (unsigned i = start % PAGE_BYTES >> TABLE_GRANULE_SHIFT;
             i <= (end - 1) % PAGE_BYTES >> TABLE_GRANULE_SHIFT; i++)
            leaf[i] = leaf[i] == old ? new : SHARED_GRANULE;
    }
}

bool block_table_add(struct block_table *table, struct range range)
{
    bool fits =
        range.end - range.start - 1 < NEAR_ADDRESS_LIMIT && range_set_add(&table->ranges, range);
    if (fits)
        mark(table, range, 0, range.value);
    return fits;
}

bool block_table_take(struct block_table *table, uint64_t start, struct range *taken)
{
    bool found = range_set_take(&table->ranges, start, taken);
    if (found)
        mark(table, *taken, taken->value, 0);
    return found;
}
