#include "objgrind/engine/ledger_frames.h"

#include "objgrind/base/cpu.h"

ALWAYS_INLINE struct frame *top_frame(const struct ledger *ledger)
{
    return vector_last(&ledger->calls.stack->frames);
}

NEVER_INLINE void ledger_note_frame(struct ledger *ledger, const struct frame *frame, bool pushed)
{
    if (frame->flags & FRAME_TOGGLES)
        ledger->toggling_frames += pushed ? 1 : -1;
    if (frame->flags & FRAME_HAS_LOCALS)
        vector_push(&ledger->locals.changes,
                    {frame->return_slot, ledger->calls.edges.items[frame->edge].to, pushed});
    ledger->interrupted = true;
}

ALWAYS_INLINE void pop(struct ledger *ledger)
{
    struct call_stack *stack = ledger->calls.stack;
    const struct frame *frame = &stack->frames.items[--stack->frames.count];
    calls_charge(&ledger->calls, frame, &stack->clock, stack->miss_total);
    if (unlikely(frame->flags & (FRAME_TOGGLES | FRAME_HAS_LOCALS)))
        ledger_note_frame(ledger, frame, false);
}

/* Pops the frames whose return addresses lie at or below `slot`. */
ALWAYS_INLINE void unwind(struct ledger *ledger, uint64_t slot)
{
    const struct call_stack *stack = ledger->calls.stack;
    if (unlikely(slot - stack->low >= stack->high - stack->low))
        calls_switch_stack(&ledger->calls, &ledger->space.map, slot);
    while (top_frame(ledger)->return_slot <= slot)
        pop(ledger);
}

ALWAYS_INLINE void push(struct ledger *ledger, uint64_t slot, uint32_t segment, uint32_t flags)
{
    struct call_stack *stack = ledger->calls.stack;
    vector_reserve(&stack->frames, stack->frames.count + 1);
    struct frame *frame = &stack->frames.items[stack->frames.count++];
    /* By member, or the copy would be in narrower pieces than the clock is read and written in. */
    frame->at_entry.work = stack->clock.work;
    frame->at_entry.misses.low = stack->clock.misses.low;
    frame->at_entry.misses.middle = stack->clock.misses.middle;
    frame->at_entry.misses.high = stack->clock.misses.high;
    frame->miss_total_at_entry = stack->miss_total;
    frame->return_slot = slot;
    frame->segment = segment;
    frame->edge = 0;
    frame->flags = flags;
}

/* Makes the innermost frame that of a function that was jumped to. False if that is no call. */
ALWAYS_INLINE bool frame_jump(struct ledger *ledger, uint32_t from, enum passage_kind kind)
{
    struct frame *top = top_frame(ledger);
    size_t depth = top - ledger->calls.stack->frames.items;
    if (kind == PASSAGE_RETURN)
        return false;
    if (!top->edge && depth)
        return true;
    if (kind == PASSAGE_WITHIN)
        return false;
    if (depth > MAX_JUMPS && top[-MAX_JUMPS].return_slot == top->return_slot) {
        pop(ledger);
        top--;
    }
    /* A function has given up its arrays by the time that it jumps to another. */
    if (unlikely(top->flags & FRAME_HAS_LOCALS)) {
        struct frame left = *top;
        left.flags = FRAME_HAS_LOCALS;
        ledger_note_frame(ledger, &left, false);
        top->flags &= ~FRAME_HAS_LOCALS;
    }
    push(ledger, top->return_slot, from, FRAME_IS_JUMP);
    return true;
}

ALWAYS_INLINE void set_edge(const struct ledger *ledger, struct frame *frame, uint32_t edge)
{
    frame->edge = edge;
    /* The call itself is counted with the rest of its work, as the frame closes. */
    if (edge && ledger->collecting)
        frame->at_entry.work -= (work_t){0, 0, 0, 1};
}

ALWAYS_INLINE void enter(struct ledger *ledger, struct last_run last, uint32_t to)
{
    uint32_t from = fetch_segment(last.fetch);
    enum passage_kind kind = passage_between(&ledger->passages, from, to)->kind;
    if (likely(kind == PASSAGE_CALL)) {
        unwind(ledger, data_address(last.word));
        push(ledger, data_address(last.word), from, 0);
    } else if (!frame_jump(ledger, from, kind)) {
        return;
    }
    struct frame *frame = top_frame(ledger);
    set_edge(ledger, frame, passage_edge(&ledger->passages, frame->segment, to));
    unsigned roles = ledger->code.states[to].roles & (ROLE_TOGGLES | ROLE_HAS_LOCALS);
    if (unlikely(roles) && frame->edge) {
        frame->flags |= roles;
        ledger_note_frame(ledger, frame, true);
        frame->at_entry.work[WORK_CALLS] -=
            !ledger->collecting && ledger->simulating && roles & ROLE_TOGGLES;
    }
}

bool ledger_enter(struct ledger *ledger, struct last_run last, uint32_t to)
{
    ledger->interrupted = false;
    enter(ledger, last, to);
    return !ledger->interrupted;
}

ALWAYS_INLINE bool transfer(struct ledger *ledger, struct stack_time *time, size_t index)
{
    const struct stretch *stretch = &ledger->stretch;
    uint64_t weight = transfer_weight(stretch->transfers[index]);
    enum transfer_kind kind = transfer_kind(stretch->transfers[index]);
    const uint64_t *next = stretch->words + weight_words(weight);
    advance_clock(ledger, time,
                  (struct stack_time){weight, ledger->miss_sums.before_word[weight_words(weight)]});
    ledger->interrupted = false;
    if (kind == TRANSFER_RETURN) {
        unwind(ledger, data_address(next[-1]));
        return !ledger->interrupted;
    }
    enter(ledger, (struct last_run){*run_before(next), next[-1]}, fetch_segment(*next));
    /* The jump out of a stub may be known already, and then it is not listed. */
    struct frame *frame = top_frame(ledger);
    if (kind != TRANSFER_ENTRY && !frame->edge && stretch->edges[index] && !ledger->interrupted) {
        uint32_t callee = ledger->calls.edges.items[stretch->edges[index]].to;
        set_edge(ledger, frame, passage_edge(&ledger->passages, frame->segment, callee));
    }
    return !ledger->interrupted;
}

AVX2_VARIANT static bool transfer_avx2(struct ledger *ledger, struct stack_time *time, size_t index)
{
    return transfer(ledger, time, index);
}

bool ledger_transfer(struct ledger *ledger, struct stack_time *time, size_t index)
{
    return ledger->use_avx2 ? transfer_avx2(ledger, time, index) : transfer(ledger, time, index);
}
