#include "objgrind/engine/calls.h"

void calls_init(struct calls *calls)
{
    *calls = (struct calls){0};
    vector_push(&calls->edges, {.to = NO_INDEX});
    vector_resize(&calls->edge_misses, 1);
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
    vector_free(&calls->edge_misses);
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

uint32_t calls_find_edge(struct calls *calls, uint32_t from, uint32_t to)
{
    uint32_t fresh = calls->edges.count;
    uint32_t edge = index_map_intern(&calls->edge_by_ends, key_pair(from, to), fresh);
    if (edge == fresh)
        vector_push(&calls->edges, {.from = from, .to = to});
    return edge;
}

void calls_sweep(struct calls *calls)
{
    vector_for_each (entry, &calls->stacks) {
        struct call_stack *stack = *entry;
        struct costs misses = {0};
        for (size_t depth = stack->frames.count; depth-- > 0;) {
            struct frame *frame = &stack->frames.items[depth];
            if (frame->flags & FRAME_HAS_MISSES)
                costs_add(&misses, &stack->misses.items[--stack->misses.count]);
            frame->flags &= ~FRAME_HAS_MISSES;
            costs_add(calls_edge_misses(calls, frame->edge), &misses);
            calls->edges.items[frame->edge].work += stack->clock - frame->at_entry;
            frame->at_entry = stack->clock;
        }
    }
}

void calls_zero(struct calls *calls)
{
    calls_sweep(calls);
    vector_for_each (edge, &calls->edges)
        *edge = (struct call_edge){.from = edge->from, .to = edge->to};
    calls->edge_misses.count = 1;
}
