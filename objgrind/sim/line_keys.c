#include "objgrind/sim/line_keys.h"

void line_keys_init(struct line_keys *keys, const struct cache_geometry *geometry)
{
    uint32_t sets = cache_geometry_sets(geometry);
    *keys = (struct line_keys){.shift = __builtin_ctz(geometry->line),
                               .sets = sets,
                               .reciprocal = sets & (sets - 1) ? UINT64_MAX / sets + 1 : 0};
}

void line_keys_deinit(struct line_keys *keys)
{
    index_map_deinit(&keys->far_regions);
}

/* Each far region gets keys of its own, in order of first use, for as long as they last. */
uint32_t line_keys_far(struct line_keys *keys, uint64_t line)
{
    struct far_region *recent = recent_region(keys, line);
    if (line - recent->first_line >= recent->lines) {
        uint32_t sets = keys->sets, lines = round_up(REGION_LINES, sets);
        uint32_t first = round_up(FAR_KEYS, sets), regions = (NO_LINE_KEY - first) / lines;
        uint32_t region =
            index_map_intern(&keys->far_regions, line / lines, keys->far_regions.count);
        *recent = (struct far_region){line - line % lines, lines, first + region % regions * lines};
    }
    return recent->first_key + (line - recent->first_line);
}
