#include "objgrind/sim/ghosts.h"

#include <string.h>

#include "objgrind/base/memory.h"

void ghosts_init(struct ghosts *ghosts, uint32_t lines, const stamp_t *ways, uint32_t way_count)
{
    ghosts->lines = lines;
    ghosts->ways = ways;
    ghosts->way_count = way_count;
    ghosts->padding = way_count - lines;
    ghosts->recent_misses = xcalloc(lines, sizeof(stamp_t));
    ghosts->list[0].evicted_at = ghosts->stamps[0] = NO_STAMP;
    ghosts_clear(ghosts);
}

void ghosts_deinit(struct ghosts *ghosts)
{
    free(ghosts->recent_misses);
}

void ghosts_clear(struct ghosts *ghosts)
{
    if (ghosts->count > 1)
        memset(ghosts->buckets, 0, sizeof(ghosts->buckets));
    ghosts->count = 1;
    ghosts->forgotten = ghosts->safe_until = NO_STAMP;
    for (uint32_t i = 0; i < ghosts->lines; i++)
        ghosts->recent_misses[i] = NO_STAMP;
}
