#include "objgrind/sim/ghosts.h"

#include <string.h>

#include "objgrind/base/memory.h"

void ghosts_init(struct ghosts *ghosts, uint32_t lines, const stamp_t *ways, uint32_t way_count)
{
    ghosts->lines = lines;
    ghosts->ways = ways;
    ghosts->way_count = way_count;
    ghosts->padding = way_count - lines;
    ghosts->recent_mask = UINT32_MAX >> __builtin_clz((lines - 1) | 1);
    ghosts->recent_misses = xcalloc(ghosts->recent_mask + 1, sizeof(stamp_t));
    ghosts->count = 1;
}

void ghosts_deinit(struct ghosts *ghosts)
{
    free(ghosts->recent_misses);
}

void ghosts_compact(struct ghosts *ghosts)
{
    uint32_t end = ghosts->count, first = end;
    while (ghosts->evicted_at[first - 1] > ghosts->forgotten)
        first--;
    memset(ghosts->buckets, 0, sizeof(ghosts->buckets));
    ghosts->count = 1;
    ghosts->last_forgotten = 0;
    for (uint32_t i = first; i < end; i++) {
        if (ghosts->stamps[i] > ghosts->forgotten)
            ghosts_add(ghosts, ghosts->keys[i], ghosts->stamps[i], ghosts->evicted_at[i]);
    }
}

void ghosts_start_afresh(struct ghosts *ghosts, stamp_t now)
{
    for (uint32_t i = 1; i < ghosts->count; i++)
        ghosts->evicted_at[i] = now - 1;
    ghosts->forgotten = ghosts->safe_until = NO_STAMP;
    memset(ghosts->recent_misses, 0, (ghosts->recent_mask + 1) * sizeof(stamp_t));
    ghosts_compact(ghosts);
}
