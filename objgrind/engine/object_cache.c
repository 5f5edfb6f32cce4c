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
};
#define PAGE_COUNT (NEAR_ADDRESS_LIMIT >> PAGE_SHIFT)

void object_cache_init(struct object_cache *cache)
{
    cache->pages = sparse_alloc(PAGE_COUNT * sizeof(*cache->pages));
    cache->cells = sparse_alloc(CELL_COUNT * sizeof(*cache->cells));
    sparse_use_huge_pages(cache->cells, CELL_COUNT * sizeof(*cache->cells));
    cache->used_cells = FIRST_LEAF;
}

void object_cache_deinit(struct object_cache *cache)
{
    sparse_free(cache->pages, PAGE_COUNT * sizeof(*cache->pages));
    sparse_free(cache->cells, CELL_COUNT * sizeof(*cache->cells));
}

static bool has_leaf(uint32_t entry)
{
    return entry >> 6 >= FIRST_LEAF;
}

static uint32_t new_leaf(struct object_cache *cache, unsigned shift)
{
    uint32_t count = PAGE_BYTES >> shift;
    if (cache->used_cells + count > CELL_COUNT) {
        sparse_clear(cache->pages, PAGE_COUNT * sizeof(*cache->pages));
        cache->used_cells = FIRST_LEAF;
    }
    uint32_t first = cache->used_cells;
    cache->used_cells += count;
    memset(cache->cells + first, 0, count * sizeof(*cache->cells));
    return first << 6 | shift;
}

/* A granule that the span only partly covers becomes unknown. */
static void paint(struct object_cache *cache, uint64_t page, struct span span)
{
    uint32_t entry = cache->pages[page];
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
        uint32_t entry = new_leaf(cache, byte_granules ? 0 : 3);
        cache->pages[page] = entry;
    }
    paint(cache, page, span);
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
