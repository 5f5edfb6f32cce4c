/* Disjoint address ranges in order, each with a value. A zeroed set is empty. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "objgrind/base/vector.h"

struct range {
    uint64_t start, end; /* `end` is not in it, and is above `start` */
    uint32_t value, tag;
};

struct range_set {
    VECTOR(struct range_block_entry {
        uint64_t last_end;
        struct range_block *block;
    }) blocks;
    uint32_t recent, recent_index; /* The place last found, where the next search looks first */
};

static inline bool range_set_is_empty(const struct range_set *set)
{
    return set->blocks.count == 0;
}

/* The first range that ends after `address`, or NULL. It lasts until the set changes. */
const struct range *range_set_next(struct range_set *set, uint64_t address);

/* The range that holds `address`, or NULL. Narrows [*low, *high) to where that is the answer. */
const struct range *range_set_find(struct range_set *set, uint64_t address, uint64_t *low,
                                   uint64_t *high);

/* False, with no change, if the range overlaps another. */
bool range_set_add(struct range_set *set, struct range range);

/* Removes the range that begins at `start`, if there is one. */
bool range_set_take(struct range_set *set, uint64_t start, struct range *taken);

/* Removes the lowest piece that lies in [start, end), keeping the rest of its range. */
bool range_set_cut(struct range_set *set, uint64_t start, uint64_t end, struct range *piece);

void range_set_deinit(struct range_set *set);
