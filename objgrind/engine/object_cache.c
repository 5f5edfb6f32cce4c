#include "objgrind/engine/object_cache.h"

/*
 * The cells begin with a page of zeros, for pages that are not known; then one cell for each
 * object that fits in a cell, for pages that it fills; then the leaves.
 */
enum {
    PAGE_BYTES = 1 << PAGE_SHIFT,
    CACHEABLE_OBJECTS = 1 << 16,
    FIRST_LEAF = PAGE_BYTES + CACHEABLE_OBJECTS,
    CELL_COUNT = 12 << 20,
    COARSE_SHIFT = 3,
    COARSE_CELLS = PAGE_BYTES >> COARSE_SHIFT,
    /* Fewer stay in the processor's caches anyway. */
    CELLS_WORTH_SHARING = FIRST_LEAF + (128 << 10),
    SHARING_BITS = 10,
    PATIENCE = 63, /* Offers that are passed over after one has failed */
};
_Static_assert(FIRST_LEAF % COARSE_CELLS == 0, "leaves are numbered by their first cells");

/* Only coarse leaves are shared or used again. They go by their first cell over COARSE_CELLS. */
struct leaf_store {
    uint32_t used_cells;
    uint32_t patience;
    uint32_t free_count;
    uint16_t free[CELL_COUNT / COARSE_CELLS];
    uint32_t pages[CELL_COUNT / COARSE_CELLS]; /* How many have each */
    uint16_t by_hash[1 << SHARING_BITS];       /* As it was when it was last offered */
};

#define PAGE_COUNT (NEAR_ADDRESS_LIMIT >> PAGE_SHIFT)

void object_cache_init(struct object_cache *cache)
{
    cache->pages = sparse_alloc(PAGE_COUNT * sizeof(*cache->pages));
    cache->cells = sparse_alloc(CELL_COUNT * sizeof(*cache->cells));
    sparse_use_huge_pages(cache->cells, CELL_COUNT * sizeof(*cache->cells));
    cache->leaves = sparse_alloc(sizeof(*cache->leaves));
    cache->leaves->used_cells = FIRST_LEAF;
}

void object_cache_deinit(struct object_cache *cache)
{
    sparse_free(cache->leaves, sizeof(*cache->leaves));
    sparse_free(cache->pages, PAGE_COUNT * sizeof(*cache->pages));
    sparse_free(cache->cells, CELL_COUNT * sizeof(*cache->cells));
}

static bool has_leaf(uint32_t entry)
{
    return entry >> 6 >= FIRST_LEAF;
}

static uint32_t leaf_of(uint32_t entry)
{
    return (entry >> 6) / COARSE_CELLS;
}

static uint16_t *cells_of(const struct object_cache *cache, uint32_t leaf)
{
    return cache->cells + (size_t)leaf * COARSE_CELLS;
}

/* Its cells are not set. If there is no room, every page is forgotten. */
static uint32_t new_leaf(struct object_cache *cache, unsigned shift)
{
    struct leaf_store *leaves = cache->leaves;
    uint32_t count = PAGE_BYTES >> shift, first;
    if (shift == COARSE_SHIFT && leaves->free_count) {
        first = leaves->free[--leaves->free_count] * COARSE_CELLS;
    } else {
        if (leaves->used_cells + count > CELL_COUNT) {
            sparse_clear(cache->pages, PAGE_COUNT * sizeof(*cache->pages));
            memset(leaves, 0, sizeof(*leaves));
            leaves->used_cells = FIRST_LEAF;
        }
        first = leaves->used_cells;
        leaves->used_cells += count;
    }
    leaves->pages[first / COARSE_CELLS] = 1;
    return first << 6 | shift;
}

static uint32_t own_leaf(struct object_cache *cache, uint64_t page)
{
    uint32_t shared = leaf_of(cache->pages[page]);
    if (likely(cache->leaves->pages[shared] == 1))
        return cache->pages[page];
    cache->leaves->pages[shared]--;
    uint32_t entry = new_leaf(cache, COARSE_SHIFT);
    memmove(cells_of(cache, leaf_of(entry)), cells_of(cache, shared),
            COARSE_CELLS * sizeof(*cache->cells));
    return cache->pages[page] = entry;
}

/* A granule that the span only partly covers becomes unknown. */
static void paint(struct object_cache *cache, uint64_t page, struct span span)
{
    uint32_t entry = own_leaf(cache, page);
    uint16_t *cells = cache->cells + (entry >> 6);
    unsigned shift = entry & 63, partial = (1U << shift) - 1;
    uint64_t start = page << PAGE_SHIFT;
    unsigned low = max(span.low, start) - start, high = min(span.high, start + PAGE_BYTES) - start;
    uint16_t object = span.object < CACHEABLE_OBJECTS ? span.object : UNKNOWN_OBJECT;
    for (unsigned cell = low >> shift; cell < high >> shift; cell++)
        cells[cell] = object;
    if (low & partial)
        cells[low >> shift] = UNKNOWN_OBJECT;
    if (high & partial)
        cells[high >> shift] = UNKNOWN_OBJECT;
}

void object_cache_learn(struct object_cache *cache, uint64_t address, struct span span,
                        bool byte_granules)
{
    uint64_t page = address >> PAGE_SHIFT, start = page << PAGE_SHIFT;
    if (page >= PAGE_COUNT || span.object >= CACHEABLE_OBJECTS)
        return;
    if (!has_leaf(cache->pages[page])) {
        if (span.low <= start && span.high >= start + PAGE_BYTES) {
            cache->cells[PAGE_BYTES + span.object] = span.object;
            cache->pages[page] = (PAGE_BYTES + span.object) << 6 | PAGE_SHIFT;
            return;
        }
        uint32_t entry = new_leaf(cache, byte_granules ? 0 : COARSE_SHIFT);
        memset(cells_of(cache, leaf_of(entry)), 0,
               (PAGE_BYTES >> (entry & 63)) * sizeof(*cache->cells));
        cache->pages[page] = entry;
    }
    paint(cache, page, span);
}

void object_cache_share(struct object_cache *cache, uint64_t address)
{
    struct leaf_store *leaves = cache->leaves;
    if (leaves->used_cells - leaves->free_count * COARSE_CELLS < CELLS_WORTH_SHARING ||
        address >= NEAR_ADDRESS_LIMIT)
        return;
    uint32_t *entry = &cache->pages[address >> PAGE_SHIFT], own = leaf_of(*entry);
    if ((*entry & 63) != COARSE_SHIFT || leaves->pages[own] > 1 || leaves->patience--)
        return;
    const size_t bytes = COARSE_CELLS * sizeof(*cache->cells);
    uint16_t *offered =
        &leaves->by_hash[hash_bytes(0, cells_of(cache, own), bytes) >> (64 - SHARING_BITS)];
    if (*offered == own || !leaves->pages[*offered] ||
        memcmp(cells_of(cache, own), cells_of(cache, *offered), bytes) != 0) {
        *offered = own;
        leaves->patience = PATIENCE;
        return;
    }
    leaves->pages[*offered]++;
    leaves->pages[own] = leaves->patience = 0;
    leaves->free[leaves->free_count++] = own;
    *entry = *offered * COARSE_CELLS << 6 | COARSE_SHIFT;
}

void object_cache_update(struct object_cache *cache, struct span span)
{
    uint64_t end = min(span.high, NEAR_ADDRESS_LIMIT);
    for (uint64_t page = span.low >> PAGE_SHIFT; page << PAGE_SHIFT < end; page++) {
        if (has_leaf(cache->pages[page]))
            paint(cache, page, span);
        else if (cache->pages[page])
            cache->pages[page] = 0;
    }
}
