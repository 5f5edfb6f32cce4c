/* Where malloc's heap would lie if one kind of node took more or less of it, or none. */
#pragma once

#include "analyzers/split/relayout.h"

/* Zero all but the plan. */
struct node_heap {
    const struct relayout *plan;
    VECTOR(uint64_t) nodes; /* The chunks that nodes were first to have, ascending */
    VECTOR(uint32_t) spans; /* Up to the last node: the node that each span begins in or after */
    uint64_t start, bytes;  /* Of the part of the heap that moves */
};

void node_heap_add(struct node_heap *heap, uint64_t block);
void node_heap_deinit(struct node_heap *heap);

/* For a neighbour's address, the allocator's, or a node's first. One outside the heap stays. */
uint64_t node_heap_move(const struct node_heap *heap, uint64_t address);
