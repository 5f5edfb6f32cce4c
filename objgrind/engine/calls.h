/*
 * Shadow call stacks, and the inclusive cost of each edge of the call graph.
 *
 * Frames are popped by stack pointer, which survives longjmp and exceptions. Each machine stack
 * (a thread's, a coroutine's, a signal handler's) has its own shadow, whose clock runs only while
 * it is in use. A jump to another function's entry is a call that ends with its caller's.
 */
#pragma once

#include "objgrind/engine/code.h"
#include "objgrind/engine/object_map.h"

/* The events that every call has. Misses are rarer, and kept only for frames that have some. */
struct work {
    uint64_t instructions, accesses, writes;
};

struct call_edge {
    uint32_t segment; /* Ends in the call */
    uint32_t callee;
    uint64_t calls;
    struct costs costs; /* EVENT_DR holds the writes too */
};

struct frame {
    uint64_t return_slot; /* Where the return address is */
    struct work at_entry;
    uint32_t segment; /* Ends in the call or jump */
    uint32_t edge;    /* 0 while the frame is a stub's, which is passed over */
    bool is_jump, toggles, has_misses, has_locals;
};

struct call_stack {
    uint64_t low, high; /* The machine stack */
    struct work clock;
    VECTOR(struct frame) frames; /* The first stands for no call, and is never popped */
    VECTOR(struct costs) misses; /* One for each frame that has_misses */
};

typedef VECTOR(struct call_edge) call_edges;

struct calls {
    struct call_stack *stack; /* In use */
    VECTOR(struct call_stack *) stacks;
    struct range_set stack_by_address;
    call_edges edges; /* The first is unused */
    struct index_map edge_by_ends;
};

void calls_init(struct calls *calls);
void calls_deinit(struct calls *calls);

/* Makes the stack that holds `pointer` the one in use. */
void calls_switch_stack(struct calls *calls, struct object_map *map, uint64_t pointer);
/* A stack with no frames and no addresses, for a thread that has not made a call yet. */
struct call_stack *calls_new_stack(struct calls *calls);

uint32_t calls_find_edge(struct calls *calls, uint32_t segment, uint32_t callee);

static inline uint32_t calls_edge(struct calls *calls, struct segment_state *states,
                                  uint32_t segment, uint32_t callee)
{
    uint32_t edge = states[segment].last_edge;
    if (unlikely(calls->edges.items[edge].callee != callee))
        edge = states[segment].last_edge = calls_find_edge(calls, segment, callee);
    return edge;
}

/* Where misses are added while this frame is the innermost. */
struct costs *calls_current_misses(struct calls *calls);
void calls_pass_misses_up(struct calls *calls, const struct frame *popped);

static inline void call_edge_add_work(struct call_edge *edge, struct work now, struct work before)
{
    edge->costs.of[EVENT_IR] += now.instructions - before.instructions;
    edge->costs.of[EVENT_DR] += now.accesses - before.accesses;
    edge->costs.of[EVENT_DW] += now.writes - before.writes;
}

/* The frame that it gives lasts until the next push. */
static inline const struct frame *calls_pop(struct calls *calls)
{
    struct call_stack *stack = calls->stack;
    const struct frame *frame = &stack->frames.items[--stack->frames.count];
    call_edge_add_work(&calls->edges.items[frame->edge], stack->clock, frame->at_entry);
    if (frame->has_misses)
        calls_pass_misses_up(calls, frame);
    return frame;
}

/* A copy of the edges, with the cost so far of the calls that have not returned. */
call_edges calls_snapshot(const struct calls *calls);
void calls_zero(struct calls *calls);
