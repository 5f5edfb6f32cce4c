#include "objgrind/sim/shadow.h"

#include <string.h>

#include "objgrind/base/memory.h"

/* The search for a live time may look one block past the window. */
static size_t padded_window(const struct shadow *shadow)
{
    return shadow->window + 2 * SHADOW_BLOCK;
}

void shadow_init(struct shadow *shadow, uint32_t first_time, uint32_t lines, uint32_t window)
{
    *shadow = (struct shadow){.block = first_time,
                              .live = ~0ULL,
                              .first_time = first_time,
                              .lines = lines,
                              .window = window};
    shadow->dead = sparse_alloc(padded_window(shadow));
    shadow->live_by_block = xcalloc(padded_window(shadow) / SHADOW_BLOCK, sizeof(uint64_t));
    shadow->rank_by_block = xcalloc(padded_window(shadow) / SHADOW_BLOCK, sizeof(uint32_t));
}

void shadow_deinit(struct shadow *shadow)
{
    sparse_free(shadow->dead, padded_window(shadow));
    free(shadow->live_by_block);
    free(shadow->rank_by_block);
}

void shadow_rank(struct shadow *shadow, uint32_t now)
{
    memset(shadow->live_by_block, 0, shadow->block / SHADOW_BLOCK * sizeof(uint64_t));
    uint32_t rank = shadow->first_time;
    for (uint32_t block = shadow->block; block < now; block += SHADOW_BLOCK) {
        uint64_t live =
            block == shadow->block ? shadow->live : shadow_live_bits(shadow->dead + block);
        if (now - block < SHADOW_BLOCK)
            live &= (1ULL << (now - block)) - 1;
        shadow->live_by_block[block / SHADOW_BLOCK] = live;
        shadow->rank_by_block[block / SHADOW_BLOCK] = rank;
        rank += live ? __builtin_popcountll(live) : 0;
    }
}

uint32_t shadow_restart(struct shadow *shadow, uint32_t now)
{
    memset(shadow->dead, 0, now);
    shadow->block = shadow->first_time;
    shadow->live = ~0ULL;
    return shadow->first_time + shadow->lines;
}
