/* The objects that suffer conflict misses, loop by loop, and how they are walked there. */
#pragma once

#include "objgrind/replay/candidate.h"

struct suspect {
    uint32_t region, object;
    uint64_t score; /* Of its conflict misses there */
    /* Its walk there that misses most, of those that keep to few sets; or NULL. */
    const struct survey_walk *crowded;
    bool region_is_crowded; /* If so, the others there are only victims */
};

typedef VECTOR(struct suspect) suspect_list;

/* Leaves out objects that cannot be moved, and those that suffer little. */
suspect_list find_suspects(const struct survey *survey);
