#include "objgrind/sim/line_table.h"

#define GROW(array, old_count, new_count)                                                          \
    ((array) = sparse_grow(array, (old_count) * sizeof(*(array)), (new_count) * sizeof(*(array))))

void line_table_init(struct line_table *table, unsigned line_shift)
{
    size_t near_leaves = NEAR_ADDRESS_LIMIT >> line_shift >> LEAF_SHIFT;
    *table = (struct line_table){
        .near_leaves = near_leaves, .directory_size = near_leaves, .state_capacity = 1 << 16};
    table->directory = sparse_alloc(near_leaves * sizeof(*table->directory));
    table->touched = sparse_alloc(near_leaves * sizeof(*table->touched));
    table->states = sparse_alloc(table->state_capacity * sizeof(*table->states));
    vector_push(&table->leaf_owners, 0);
}

void line_table_deinit(struct line_table *table)
{
    sparse_free(table->directory, table->directory_size * sizeof(*table->directory));
    sparse_free(table->touched, table->directory_size * sizeof(*table->touched));
    sparse_free(table->states, table->state_capacity * sizeof(*table->states));
    vector_free(&table->leaf_owners);
    index_map_deinit(&table->far_leaves);
}

NEVER_INLINE uint64_t line_table_key(struct line_table *table, uint64_t line)
{
    if (line >> LEAF_SHIFT < table->near_leaves)
        return line;
    uint64_t place = index_map_intern(&table->far_leaves, line >> LEAF_SHIFT,
                                      table->near_leaves + table->far_leaves.count);
    if (place >= table->directory_size) {
        GROW(table->directory, table->directory_size, 2 * table->directory_size);
        GROW(table->touched, table->directory_size, 2 * table->directory_size);
        table->directory_size *= 2;
    }
    return place << LEAF_SHIFT | line % LEAF_LINES;
}

uint32_t line_table_claim(struct line_table *table, uint64_t key)
{
    uint32_t *leaf = &table->directory[key >> LEAF_SHIFT];
    if (!*leaf) {
        *leaf = vector_push(&table->leaf_owners, key >> LEAF_SHIFT) * LEAF_LINES;
        if (*leaf == table->state_capacity) {
            GROW(table->states, table->state_capacity, 2 * table->state_capacity);
            table->state_capacity *= 2;
        }
        memset(table->states + *leaf, 0, LEAF_LINES * sizeof(*table->states));
    }
    return *leaf + key % LEAF_LINES;
}

void line_table_clear_states(struct line_table *table)
{
    vector_for_each (owner, &table->leaf_owners)
        table->directory[*owner] = 0;
    table->leaf_owners.count = 1;
    memset(table->states, 0, LEAF_LINES * sizeof(*table->states));
}
