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
#include "objgrind/engine/outcome_costs.h"

/* Ir, Dr, Dw and calls. Misses are rarer, and kept only for the frames that have some. */
typedef uint64_t work_t __attribute__((vector_size(32), aligned(8)));
enum {
    WORK_CALLS = 3
};

struct call_edge {
    work_t work;
    uint32_t from, to; /* Segments: one ends in the call, and the other begins the callee */
    uint32_t misses;   /* In `edge_misses`; 0 if it has had none */
};

enum frame_flags {
    FRAME_IS_JUMP = 1,
    FRAME_HAS_MISSES = 2,
    FRAME_TOGGLES = ROLE_TOGGLES,
    FRAME_HAS_LOCALS = ROLE_HAS_LOCALS,
};

struct frame {
    work_t at_entry;
    uint64_t return_slot; /* Where the return address is */
    uint32_t segment;     /* Ends in the call or jump */
    uint32_t edge;        /* 0 while the frame is a stub's, which is passed over */
    uint32_t flags;
};

struct call_stack {
    uint64_t low, high; /* The machine stack */
    work_t clock;
    VECTOR(struct frame) frames; /* The first stands for no call, and is never popped */
    VECTOR(struct costs) misses; /* One for each frame that has them */
};

struct calls {
    struct call_stack *stack; /* In use */
    VECTOR(struct call_stack *) stacks;
    struct range_set stack_by_address;
    VECTOR(struct call_edge) edges;   /* The first is unused */
    VECTOR(struct costs) edge_misses; /* Likewise */
    struct index_map edge_by_ends;
};

void calls_init(struct calls *calls);
void calls_deinit(struct calls *calls);

/* Makes the stack that holds `pointer` the one in use. */
void calls_switch_stack(struct calls *calls, struct object_map *map, uint64_t pointer);
/* A stack with no frames and no addresses, for a thread that has not made a call yet. */
struct call_stack *calls_new_stack(struct calls *calls);

uint32_t calls_find_edge(struct calls *calls, uint32_t from, uint32_t to);

static inline void call_stack_add_misses(struct call_stack *stack, struct frame *innermost,
                                         const small_costs *misses)
{
    bool had_some = innermost->flags & FRAME_HAS_MISSES;
    innermost->flags |= FRAME_HAS_MISSES;
    vector_reserve(&stack->misses, stack->misses.count + 1);
    stack->misses.count += !had_some;
    costs_add_small(vector_last(&stack->misses), had_some, misses);
}

static inline struct costs *calls_edge_misses(struct calls *calls, uint32_t edge)
{
    uint32_t *index = &calls->edges.items[edge].misses;
    if (unlikely(!*index)) {
        *index = calls->edge_misses.count;
        vector_resize(&calls->edge_misses, *index + 1);
    }
    return &calls->edge_misses.items[*index];
}

/* Charges the innermost frame of the stack in use to its edge. The caller then drops it. */
static inline void calls_close(struct calls *calls, struct frame *frame, const work_t *now)
{
    calls->edges.items[frame->edge].work += *now - frame->at_entry;
    if (!(frame->flags & FRAME_HAS_MISSES))
        return;
    struct costs *misses = vector_last(&calls->stack->misses);
    costs_add(calls_edge_misses(calls, frame->edge), misses);
    if (frame[-1].flags & FRAME_HAS_MISSES) {
        costs_add(misses - 1, misses);
        calls->stack->misses.count--;
    }
    frame[-1].flags |= FRAME_HAS_MISSES;
}

/* Charges the calls that have not returned with their cost so far. */
void calls_sweep(struct calls *calls);
void calls_zero(struct calls *calls);
