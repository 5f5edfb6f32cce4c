#include "analyzers/split/node_heap.h"

enum {
    SIZE_FIELD = sizeof(size_t), /* Before each block */
    /* Beyond the last node lie its neighbours, and the header that malloc writes next. */
    MARGIN = 4096,
    /* A node this far from the last is in another arena, and leaves this one alone. */
    ARENA_GAP = 16 << 20,
    KEPT_LOW_BITS = (1 << 22) - 1,
};

void node_heap_add(struct node_heap *heap, uint64_t block)
{
    uint64_t chunk = block - SIZE_FIELD;
    if (heap->plan->old_chunk == heap->plan->new_chunk)
        return;
    if (!heap->nodes.count)
        heap->start = chunk;
    else if (chunk - *vector_last(&heap->nodes) - heap->plan->old_chunk > ARENA_GAP)
        return;
    vector_push(&heap->nodes, chunk);
    heap->bytes = chunk + heap->plan->old_chunk + MARGIN - heap->start;
}

uint64_t node_heap_move(const struct node_heap *heap, uint64_t address)
{
    const struct relayout *plan = heap->plan;
    size_t node = 0;
    for (size_t count = heap->nodes.count; count > 1; count -= count / 2)
        node += heap->nodes.items[node + count / 2] <= address ? count / 2 : 0;
    uint64_t inside = address - heap->nodes.items[node];
    uint64_t offset = heap->nodes.items[node] - heap->start + (heap->start & KEPT_LOW_BITS) +
                      node * (plan->new_chunk - plan->old_chunk);
    offset += inside < plan->old_chunk ? min(inside, plan->new_chunk)
                                       : inside + plan->new_chunk - plan->old_chunk;
    return plan->heap_base + offset % (1ULL << RELAYOUT_HEAP_SHIFT);
}
