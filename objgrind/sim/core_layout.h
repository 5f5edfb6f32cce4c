/* Which threads share a core, and which cores share the caches below the first level. */
#pragma once

#include <stdint.h>

/* None is 0. There are as many cores and L2s as are needed, and they go round the last levels. */
struct core_layout {
    uint32_t last_levels, l2s_per_last_level, cores_per_l2;
    uint32_t threads_per_core;
};

static inline uint32_t core_l2(const struct core_layout *layout, uint32_t core)
{
    return layout->cores_per_l2 == 1 ? core : core / layout->cores_per_l2;
}

static inline uint32_t core_last_level(const struct core_layout *layout, uint32_t core)
{
    if (layout->last_levels == 1)
        return 0;
    return core_l2(layout, core) / layout->l2s_per_last_level % layout->last_levels;
}
