/* How full each bin is at each moment, while items come and go. */
#pragma once

#include "placement/solver/packing.h"

struct occupancy {
    const struct packing *packing;
    struct occupancy_node *trees[MAX_BINS];
};

void occupancy_init(struct occupancy *occupancy, const struct packing *packing);
void occupancy_add(struct occupancy *occupancy, size_t item, unsigned bin);
void occupancy_remove(struct occupancy *occupancy, size_t item, unsigned bin);
/* Whether the item is allowed in the bin, and finds room there for all its life. */
bool occupancy_admits(const struct occupancy *occupancy, size_t item, unsigned bin);
void occupancy_deinit(struct occupancy *occupancy);
