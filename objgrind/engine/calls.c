#include "objgrind/engine/calls.h"

void calls_init(struct calls *calls)
{
    *calls = (struct calls){0};
    vector_push(&calls->edges, {.to = NO_INDEX});
    vector_resize(&calls->spilled_misses, 1);
    calls->stack = calls_new_stack(calls);
}

void calls_deinit(struct calls *calls)
{
    vector_for_each (stack, &calls->stacks) {
        vector_free(&(*stack)->frames);
        free(*stack);
    }
    vector_free(&calls->stacks);
    range_set_deinit(&calls->stack_by_address);
    vector_free(&calls->edges);
    vector_free(&calls->spilled_misses);
    index_map_deinit(&calls->edge_by_ends);
}

struct call_stack *calls_new_stack(struct calls *calls)
{
    struct call_stack *stack = xrealloc_aligned(NULL, 0, sizeof(*stack), __alignof__(*stack));
    *stack = (struct call_stack){0};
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

NEVER_INLINE void calls_spill(struct calls *calls, struct call_edge *edge)
{
    if (!edge->spilled)
        edge->spilled = vector_push(&calls->spilled_misses, {0});
    costs_add_miss_counts(&calls->spilled_misses.items[edge->spilled], &edge->misses);
    edge->misses = (struct miss_counts){0};
    edge->miss_total = 0;
}

struct costs calls_edge_costs(const struct calls *calls, const struct call_edge *edge)
{
    struct costs costs = calls->spilled_misses.items[edge->spilled];
    struct miss_counts misses = edge->misses;
    miss_counts_add_few(&misses, &edge->latest_misses);
    costs_add_miss_counts(&costs, &misses);
    for (unsigned event = EVENT_IR; event <= EVENT_DW; event++)
        costs.of[event] = edge->work[event];
    return costs;
}

void calls_sweep(struct calls *calls)
{
    vector_for_each (entry, &calls->stacks) {
        struct call_stack *stack = *entry;
        vector_for_each (frame, &stack->frames) {
            calls_charge(calls, frame, &stack->clock, stack->miss_total);
            frame->at_entry = stack->clock;
            frame->miss_total_at_entry = stack->miss_total;
        }
    }
}

void calls_zero(struct calls *calls)
{
    calls_sweep(calls);
    vector_for_each (edge, &calls->edges)
        *edge = (struct call_edge){.from = edge->from, .to = edge->to};
    calls->spilled_misses.count = 1;
}
