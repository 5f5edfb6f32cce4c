#include "objgrind/engine/tally.h"

enum {
    CACHE_ENTRIES = 1 << TALLY_CACHE_BITS
};

void tally_init(struct tally *tally)
{
    *tally = (struct tally){.cache = xcalloc(CACHE_ENTRIES, sizeof(*tally->cache))};
    for (size_t i = 0; i < CACHE_ENTRIES; i++)
        tally->cache[i].key = UINT64_MAX;
}

void tally_deinit(struct tally *tally)
{
    free(tally->cache);
    vector_free(&tally->rows);
    index_map_deinit(&tally->row_by_key);
}

static void spill(struct tally *tally, struct tally_row *entry)
{
    if (!entry->count)
        return;
    uint32_t row = index_map_intern(&tally->row_by_key, entry->key, tally->rows.count);
    if (row == tally->rows.count)
        vector_push(&tally->rows, {entry->key, 0});
    tally->rows.items[row].count += entry->count;
    entry->count = 0;
}

void tally_add(struct tally *tally, uint64_t key, uint64_t count)
{
    struct tally_row *entry = tally_entry(tally->cache, key);
    if (entry->key != key)
        spill(tally, entry);
    entry->key = key;
    entry->count += count;
}

void tally_flush(struct tally *tally)
{
    for (size_t i = 0; i < CACHE_ENTRIES; i++)
        spill(tally, &tally->cache[i]);
}
