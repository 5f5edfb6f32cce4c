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

/* Ir, Dr, Dw and calls. */
typedef uint64_t work_t __attribute__((vector_size(32), aligned(32)));
enum {
    WORK_CALLS = 3
};

/* Its misses may wrap, so no call may stay open for 2^31 of them without a sweep. */
struct call_clock {
    work_t work;
    struct miss_counts misses;
};

struct call_edge {
    _Alignas(64) work_t work;
    few_misses latest_misses; /* Not in `misses` yet */
    uint32_t from, to;        /* Segments: one ends in the call, and the other begins the callee */
    uint32_t miss_total;      /* In `misses` */
    uint32_t spilled;         /* In `spilled_misses`; 0 if `misses` has never been full */
    struct miss_counts misses;
};

enum frame_flags {
    FRAME_IS_JUMP = 1,
    FRAME_TOGGLES = ROLE_TOGGLES,
    FRAME_HAS_LOCALS = ROLE_HAS_LOCALS,
};

struct frame {
    uint64_t return_slot; /* Where the return address is */
    uint32_t segment;     /* Ends in the call or jump */
    uint32_t edge;        /* 0 while the frame is a stub's, which is passed over */
    uint32_t flags;
    uint32_t miss_total_at_entry;
    struct call_clock at_entry;
};

struct call_stack {
    uint64_t low, high; /* The machine stack */
    uint32_t miss_total;
    struct call_clock clock;
    VECTOR(struct frame) frames; /* The first stands for no call, and is never popped */
};

struct calls {
    struct call_stack *stack; /* In use */
    VECTOR(struct call_stack *) stacks;
    struct range_set stack_by_address;
    VECTOR(struct call_edge) edges;      /* The first is unused */
    VECTOR(struct costs) spilled_misses; /* Likewise */
    struct index_map edge_by_ends;
};

void calls_init(struct calls *calls);
void calls_deinit(struct calls *calls);

/* Makes the stack that holds `pointer` the one in use. */
void calls_switch_stack(struct calls *calls, struct object_map *map, uint64_t pointer);
/* A stack with no frames and no addresses, for a thread that has not made a call yet. */
struct call_stack *calls_new_stack(struct calls *calls);

uint32_t calls_find_edge(struct calls *calls, uint32_t from, uint32_t to);

void calls_spill(struct calls *calls, struct call_edge *edge);

static inline void calls_count_misses(struct calls *calls, struct call_edge *edge, uint32_t count)
{
    edge->miss_total += count;
    if (unlikely(edge->miss_total > INT32_MAX))
        calls_spill(calls, edge);
}

/* Makes room in `latest_misses`. */
static inline void calls_widen_misses(struct calls *calls, struct call_edge *edge)
{
    miss_counts_add_few(&edge->misses, &edge->latest_misses);
    calls_count_misses(calls, edge, edge->latest_misses[FEW_MISSES_TOTAL]);
    edge->latest_misses = (few_misses){0};
}

/* Charges a frame's cost so far to its edge. */
static inline void calls_charge(struct calls *calls, const struct frame *frame,
                                const struct call_clock *now, uint32_t miss_total)
{
    struct call_edge *edge = &calls->edges.items[frame->edge];
    edge->work += now->work - frame->at_entry.work;
    if (miss_total == frame->miss_total_at_entry)
        return;
    edge->misses.low += now->misses.low - frame->at_entry.misses.low;
    edge->misses.middle += now->misses.middle - frame->at_entry.misses.middle;
    edge->misses.high += now->misses.high - frame->at_entry.misses.high;
    calls_count_misses(calls, edge, miss_total - frame->miss_total_at_entry);
}

struct costs calls_edge_costs(const struct calls *calls, const struct call_edge *edge);

/* Charges the calls that have not returned with their cost so far. */
void calls_sweep(struct calls *calls);
void calls_zero(struct calls *calls);
