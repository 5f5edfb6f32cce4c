#include "analyzers/split/node_heap.h"

enum {
    SIZE_FIELD = sizeof(size_t), /* Before each block */
    /* Beyond the last node lie its neighbours, and the header that malloc writes next. */
    MARGIN = 4096,
    /* A node this far from the last is in another arena, and leaves this one alone. */
    ARENA_GAP = 16 << 20,
    SPAN_BYTES = 256,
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
    while (heap->start + heap->spans.count * SPAN_BYTES < chunk)
        vector_push(&heap->spans, heap->nodes.count - 1);
    vector_push(&heap->nodes, chunk);
    heap->bytes = chunk + heap->plan->old_chunk + MARGIN - heap->start;
}

void node_heap_deinit(struct node_heap *heap)
{
    vector_free(&heap->nodes);
    vector_free(&heap->spans);
}

uint64_t node_heap_move(const struct node_heap *heap, uint64_t address)
{
    if (address - heap->start >= heap->bytes)
        return address;
    const struct relayout *plan = heap->plan;
    size_t span = (address - heap->start) / SPAN_BYTES, last = heap->nodes.count - 1;
    size_t node = span < heap->spans.count ? heap->spans.items[span] : last;
    while (node < last && heap->nodes.items[node + 1] <= address)
        node++;
    uint64_t inside = address - heap->nodes.items[node];
    uint64_t offset = heap->nodes.items[node] - heap->start + (heap->start & KEPT_LOW_BITS) +
                      node * (plan->new_chunk - plan->old_chunk);
    offset += inside < plan->old_chunk ? min(inside, plan->new_chunk)
                                       : inside + plan->new_chunk - plan->old_chunk;
    return plan->heap_base + offset % (1ULL << RELAYOUT_HEAP_SHIFT);
}
