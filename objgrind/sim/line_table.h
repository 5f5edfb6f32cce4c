/*
 * A word of state for every line of memory, found without a search, and a bit that says whether
 * the line has ever been touched. States start at 0, and are kept in leaves of 64 lines.
 */
#pragma once

#include <stdbool.h>

#include "objgrind/base/index_map.h"
#include "objgrind/base/vector.h"

enum {
    LEAF_SHIFT = 6,
    LEAF_LINES = 1 << LEAF_SHIFT
};

/* Valgrind keeps a program below this, unless it insists on an address. */
#define NEAR_ADDRESS_LIMIT (1ULL << 37)

/* Lines are named by key: the line's number if it is near, else as line_table_key gives. */
struct line_table {
    uint32_t *directory; /* By key >> LEAF_SHIFT: where its leaf starts in `states` */
    uint64_t *touched;   /* Likewise */
    int32_t *states;     /* The first leaf stands in for all that are absent */
    size_t directory_size, near_leaves, state_capacity;
    VECTOR(uint32_t) leaf_owners; /* Each leaf's place in the directory */
    struct index_map far_leaves;
};

void line_table_init(struct line_table *table, unsigned line_shift);
void line_table_deinit(struct line_table *table);

/* May move `directory` and `touched`. */
uint64_t line_table_key(struct line_table *table, uint64_t line);

/* The index of the line's state, after giving it a leaf if it had none. May move `states`. */
uint32_t line_table_claim(struct line_table *table, uint64_t key);

static inline uint64_t line_table_key_at(const struct line_table *table, uint32_t index)
{
    return (uint64_t)table->leaf_owners.items[index >> LEAF_SHIFT] << LEAF_SHIFT |
           index % LEAF_LINES;
}

/* Notes a touch, and says whether it is the first. */
static inline bool line_table_touch(uint64_t *touched, uint64_t key)
{
    uint64_t before = touched[key >> LEAF_SHIFT];
    touched[key >> LEAF_SHIFT] = before | 1ULL << key % LEAF_LINES;
    return !(before >> key % LEAF_LINES & 1);
}

/* Drops every leaf. What has been touched stays so. */
void line_table_clear_states(struct line_table *table);
