#include "objgrind/engine/calls.h"

void calls_init(struct calls *calls)
{
    *calls = (struct calls){0};
    vector_push(&calls->edges, {.callee = NO_INDEX});
    calls->stack = calls_new_stack(calls);
}

void calls_deinit(struct calls *calls)
{
    vector_for_each (stack, &calls->stacks) {
        vector_free(&(*stack)->frames);
        vector_free(&(*stack)->misses);
        free(*stack);
    }
    vector_free(&calls->stacks);
    range_set_deinit(&calls->stack_by_address);
    vector_free(&calls->edges);
    index_map_deinit(&calls->edge_by_ends);
}

struct call_stack *calls_new_stack(struct calls *calls)
{
    struct call_stack *stack = xcalloc(1, sizeof(*stack));
    vector_push(&stack->frames, {.return_slot = UINT64_MAX});
    vector_push(&calls->stacks, stack);
    return stack;
}

/* A machine stack is a thread's own, or else all of the object that it lies in. */
static struct span machine_stack_at(struct object_map *map, uint64_t pointer)
{
    struct span span = object_map_find(map, pointer);
    const struct range *own = range_set_next(&map->layers[LAYER_STACK], pointer);
    if (own && own->start <= pointer && map->objects->all.items[span.object].kind == OBJECT_STACK)
        return (struct span){own->value, own->start, own->end};
    return span;
}

void calls_switch_stack(struct calls *calls, struct object_map *map, uint64_t pointer)
{
    struct span span = machine_stack_at(map, pointer);
    const struct range *known = range_set_next(&calls->stack_by_address, pointer);
    if (known && known->start == span.low && known->end == span.high) {
        calls->stack = calls->stacks.items[known->value];
        return;
    }
    /* Memory that held other stacks has been reused. Their open calls stay as they were left. */
    for (struct range piece; range_set_cut(&calls->stack_by_address, span.low, span.high, &piece);)
        calls->stacks.items[piece.value]->high = calls->stacks.items[piece.value]->low;
    calls->stack = calls_new_stack(calls);
    calls->stack->low = span.low;
    calls->stack->high = span.high;
    range_set_add(&calls->stack_by_address,
                  (struct range){span.low, span.high, calls->stacks.count - 1, 0});
}

NEVER_INLINE uint32_t calls_find_edge(struct calls *calls, uint32_t segment, uint32_t callee)
{
    uint32_t fresh = calls->edges.count;
    uint32_t edge = index_map_intern(&calls->edge_by_ends, key_pair(segment, callee), fresh);
    if (edge == fresh)
        vector_push(&calls->edges, {.segment = segment, .callee = callee});
    return edge;
}

struct costs *calls_current_misses(struct calls *calls)
{
    struct call_stack *stack = calls->stack;
    struct frame *frame = vector_last(&stack->frames);
    if (!frame->has_misses)
        vector_resize(&stack->misses, stack->misses.count + 1);
    frame->has_misses = true;
    return vector_last(&stack->misses);
}

void calls_pass_misses_up(struct calls *calls, const struct frame *popped)
{
    struct call_stack *stack = calls->stack;
    struct costs *misses = vector_last(&stack->misses);
    costs_add(&calls->edges.items[popped->edge].costs, misses);
    struct frame *caller = vector_last(&stack->frames);
    if (caller->has_misses) {
        costs_add(misses - 1, misses);
        stack->misses.count--;
    }
    caller->has_misses = true;
}

call_edges calls_snapshot(const struct calls *calls)
{
    call_edges edges = {0};
    vector_resize(&edges, calls->edges.count);
    memcpy(edges.items, calls->edges.items, edges.count * sizeof(*edges.items));
    vector_for_each (entry, &calls->stacks) {
        const struct call_stack *stack = *entry;
        struct costs misses = {0};
        size_t unread_misses = stack->misses.count;
        for (const struct frame *frame = vector_last(&stack->frames); frame > stack->frames.items;
             frame--) {
            if (frame->has_misses)
                costs_add(&misses, &stack->misses.items[--unread_misses]);
            costs_add(&edges.items[frame->edge].costs, &misses);
            call_edge_add_work(&edges.items[frame->edge], stack->clock, frame->at_entry);
        }
    }
    return edges;
}

void calls_zero(struct calls *calls)
{
    vector_for_each (edge, &calls->edges) {
        edge->calls = 0;
        edge->costs = (struct costs){0};
    }
    vector_for_each (entry, &calls->stacks) {
        struct call_stack *stack = *entry;
        stack->misses.count = 0;
        vector_for_each (frame, &stack->frames) {
            frame->at_entry = stack->clock;
            frame->has_misses = false;
        }
    }
}
