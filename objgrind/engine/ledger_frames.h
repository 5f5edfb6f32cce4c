/* Pushes and pops whole frames on the shadow stacks, for any transfer at all. */
#pragma once

#include "objgrind/engine/ledger.h"

enum {
    /* Functions that jump to each other, as a state machine's do, must not pile up frames. */
    MAX_JUMPS = 16
};

/* How far into the stretch the clock of the stack in use has run. */
struct stack_time {
    uint64_t weight;
    size_t misses; /* Of those in the ledger's `miss_sums` */
};

/* Sets `work` to a weight's Ir, Dr and Dw, and as many calls as its low byte says. */
ALWAYS_INLINE void work_of_weight(work_t *work, uint64_t weight)
{
    const work_t shifts = {WEIGHT_INSTRUCTIONS, WEIGHT_READS, WEIGHT_WRITES, 0};
    const work_t masks = {WEIGHT_INSTRUCTION_MASK, WEIGHT_FIELD_MASK, WEIGHT_FIELD_MASK, 0xff};
    *work = ((work_t){0} + weight) >> shifts & masks;
}

ALWAYS_INLINE void advance_clock(struct ledger *ledger, struct stack_time *time,
                                 struct stack_time now)
{
    if (!ledger->collecting)
        return;
    struct call_stack *stack = ledger->calls.stack;
    work_t work;
    work_of_weight(&work, now.weight - time->weight);
    stack->clock.work += work;
    const few_misses *sums = ledger->miss_sums.of_first;
    few_misses misses = sums[now.misses] - sums[time->misses];
    miss_counts_add_few(&stack->clock.misses, &misses);
    stack->miss_total += now.misses - time->misses;
    *time = now;
}

/* These are false if a frame has changed what is collected or where objects lie. */

/* The segment `to`, which enters a function, runs after `last`. */
bool ledger_enter(struct ledger *ledger, struct last_run last, uint32_t to);
/* Brings the clock up to one of the stretch's transfers, and follows it. */
bool ledger_transfer(struct ledger *ledger, struct stack_time *time, size_t index);
