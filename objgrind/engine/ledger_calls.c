/* Follows a stretch's calls and returns on the shadow stacks. */
#include "objgrind/base/cpu.h"
#include "objgrind/engine/ledger.h"
#include "objgrind/engine/outcome_costs.h"

/* What the loop keeps in registers. The stack's own clock and count of frames lag behind. */
struct walk {
    work_t start;    /* The stack's clock, had it run from the start of the stretch */
    work_t counted;  /* Masks a weight's fields: all zero unless collecting */
    work_t one_call; /* Likewise */
    struct call_clock now;
    uint32_t miss_total;
    struct frame *top, *last_frame; /* The last that there is room for */
    uint64_t stack_low, stack_bytes;
    const struct miss *miss;
    bool interrupted;
};

/* By member, which lets the walk's clock live in registers. */
ALWAYS_INLINE void copy_clock(struct call_clock *to, const struct call_clock *from)
{
    to->work = from->work;
    to->misses.low = from->misses.low;
    to->misses.middle = from->misses.middle;
    to->misses.high = from->misses.high;
}

ALWAYS_INLINE void load_stack(struct walk *walk, struct call_stack *stack)
{
    vector_reserve(&stack->frames, stack->frames.count + 1);
    walk->start += stack->clock.work - walk->now.work;
    copy_clock(&walk->now, &stack->clock);
    walk->miss_total = stack->miss_total;
    walk->top = vector_last(&stack->frames);
    walk->last_frame = stack->frames.items + stack->frames.capacity - 1;
    walk->stack_low = stack->low;
    walk->stack_bytes = stack->high - stack->low;
}

ALWAYS_INLINE void save_stack(const struct walk *walk, struct call_stack *stack)
{
    copy_clock(&stack->clock, &walk->now);
    stack->miss_total = walk->miss_total;
    stack->frames.count = walk->top + 1 - stack->frames.items;
}

/* Brings the clock up to the runs of this weight. */
ALWAYS_INLINE void advance(struct ledger *ledger, struct walk *walk, uint64_t weight)
{
    const work_t shifts = {WEIGHT_INSTRUCTIONS, WEIGHT_READS, WEIGHT_WRITES, 0};
    walk->now.work = walk->start + (((work_t){0} + weight) >> shifts & walk->counted);
    size_t end = ledger->stretch.offset + weight_words(weight);
    if (likely(walk->miss->word >= end))
        return;
    const uint64_t *words = ledger->stretch.words - ledger->stretch.offset;
    do {
        few_misses sum = {0};
        const struct miss *first = walk->miss;
        for (; walk->miss < first + UINT8_MAX && walk->miss->word < end; walk->miss++) {
            uint64_t word = words[walk->miss->word];
            unsigned role = word_is_fetch(word) ? AS_FETCH : AS_READ + data_is_write(word);
            sum += ledger->outcome_costs[role][walk->miss->outcome];
        }
        miss_counts_add_few(&walk->now.misses, &sum);
        walk->miss_total += walk->miss - first;
    } while (walk->miss->word < end);
}

ALWAYS_INLINE void pop(struct ledger *ledger, struct walk *walk)
{
    calls_charge(&ledger->calls, walk->top, &walk->now, walk->miss_total);
    if (unlikely(walk->top->flags & (FRAME_TOGGLES | FRAME_HAS_LOCALS))) {
        ledger_note_frame(ledger, walk->top, false);
        walk->interrupted = true;
    }
    walk->top--;
}

/* Pops the frames whose return addresses lie at or below `slot`. */
ALWAYS_INLINE void unwind(struct ledger *ledger, struct walk *walk, uint64_t slot)
{
    if (unlikely(slot - walk->stack_low >= walk->stack_bytes)) {
        save_stack(walk, ledger->calls.stack);
        calls_switch_stack(&ledger->calls, &ledger->space.map, slot);
        load_stack(walk, ledger->calls.stack);
    }
    while (walk->top->return_slot <= slot)
        pop(ledger, walk);
}

ALWAYS_INLINE void push(struct ledger *ledger, struct walk *walk, uint64_t slot, uint32_t segment,
                        uint32_t flags)
{
    if (unlikely(walk->top == walk->last_frame)) {
        save_stack(walk, ledger->calls.stack);
        load_stack(walk, ledger->calls.stack);
    }
    struct frame *frame = ++walk->top;
    copy_clock(&frame->at_entry, &walk->now);
    frame->miss_total_at_entry = walk->miss_total;
    frame->return_slot = slot;
    frame->segment = segment;
    frame->edge = 0;
    frame->flags = flags;
}

/* Makes the innermost frame that of a function that was jumped to. False if that is no call. */
ALWAYS_INLINE bool frame_jump(struct ledger *ledger, struct walk *walk, uint32_t from,
                              enum passage_kind kind)
{
    size_t depth = walk->top - ledger->calls.stack->frames.items;
    if (kind == PASSAGE_RETURN)
        return false;
    if (!walk->top->edge && depth)
        return true;
    if (kind == PASSAGE_WITHIN)
        return false;
    /* Functions that jump to each other, as a state machine's do, must not pile up frames. */
    enum {
        MAX_JUMPS = 16
    };
    if (depth > MAX_JUMPS && walk->top[-MAX_JUMPS].return_slot == walk->top->return_slot)
        pop(ledger, walk);
    /* A function has given up its arrays by the time that it jumps to another. */
    if (unlikely(walk->top->flags & FRAME_HAS_LOCALS)) {
        struct frame left = *walk->top;
        left.flags = FRAME_HAS_LOCALS;
        ledger_note_frame(ledger, &left, false);
        walk->top->flags &= ~FRAME_HAS_LOCALS;
        walk->interrupted = true;
    }
    push(ledger, walk, walk->top->return_slot, from, FRAME_IS_JUMP);
    return true;
}

NEVER_INLINE static enum passage_kind kind_of_passage(const struct code *code, uint32_t from,
                                                      uint32_t to)
{
    if (code->states[from].roles & (ROLE_CALLS | ROLE_RETURNS))
        return code->states[from].roles & ROLE_CALLS ? PASSAGE_CALL : PASSAGE_RETURN;
    bool stays = code->states[to].roles & ROLE_LOOSE ||
                 code->details.items[from].function == code->details.items[to].function;
    return stays ? PASSAGE_WITHIN : PASSAGE_JUMP;
}

ALWAYS_INLINE struct passage *passage_between(struct ledger *ledger, uint32_t from, uint32_t to)
{
    uint64_t key = ~key_pair(from, to);
    struct passage *passage = &ledger->passages[(from * 29 + to) % (1 << PASSAGE_BITS)];
    if (unlikely(passage->key != key))
        *passage = (struct passage){key, 0, kind_of_passage(&ledger->code, from, to),
                                    ledger->code.states[to].roles & ROLE_STUB};
    return passage;
}

ALWAYS_INLINE void enter(struct ledger *ledger, struct walk *walk, struct last_run last,
                         uint32_t to, unsigned roles)
{
    uint32_t from = fetch_segment(last.fetch);
    struct passage *passage = passage_between(ledger, from, to);
    if (likely(passage->kind == PASSAGE_CALL)) {
        unwind(ledger, walk, data_address(last.word));
        push(ledger, walk, data_address(last.word), from, 0);
    } else if (frame_jump(ledger, walk, from, passage->kind)) {
        passage = passage_between(ledger, walk->top->segment, to);
    } else {
        return;
    }
    if (passage->to_stub)
        return;
    struct frame *frame = walk->top;
    if (unlikely(!passage->edge))
        passage->edge = calls_find_edge(&ledger->calls, frame->segment, to);
    frame->edge = passage->edge;
    /* The call itself is counted with the rest of its work, as the frame closes. */
    frame->at_entry.work -= walk->one_call;
    if (unlikely(roles & (ROLE_TOGGLES | ROLE_HAS_LOCALS))) {
        frame->flags |= roles & (ROLE_TOGGLES | ROLE_HAS_LOCALS);
        ledger_note_frame(ledger, frame, true);
        walk->interrupted = true;
        frame->at_entry.work[WORK_CALLS] -=
            !ledger->collecting && ledger->simulating && roles & ROLE_TOGGLES;
    }
}

ALWAYS_INLINE struct last_run run_before(const uint64_t *run)
{
    return (struct last_run){run[-1 - (ptrdiff_t)accesses_before(run)], run[-1]};
}

ALWAYS_INLINE uint64_t follow(struct ledger *ledger, struct walk *walk)
{
    const struct stretch *stretch = &ledger->stretch;
    const uint64_t *words = stretch->words, *end = stretch->transfers + stretch->transfer_count;
    for (const uint64_t *transfer = stretch->transfers; transfer < end; transfer++) {
        uint64_t weight = *transfer & ~0xffULL;
        unsigned roles = (uint8_t)*transfer;
        const uint64_t *run = words + weight_words(weight);
        if (roles & ROLE_ENTERS && likely(weight || ledger->last.fetch)) {
            advance(ledger, walk, weight);
            enter(ledger, walk, likely(weight) ? run_before(run) : ledger->last,
                  fetch_segment(*run), roles);
            if (unlikely(walk->interrupted)) {
                ledger->last.fetch = 0;
                return weight;
            }
        }
        if (roles & ROLE_RETURNS) {
            weight += ledger->code.states[fetch_segment(*run)].weight;
            advance(ledger, walk, weight);
            unwind(ledger, walk, data_address(run[fetch_accesses(*run)]));
            if (unlikely(walk->interrupted)) {
                ledger->last.fetch = 0;
                return weight;
            }
        }
    }
    advance(ledger, walk, stretch->weight);
    ledger->last = run_before(words + weight_words(stretch->weight));
    return stretch->weight;
}

ALWAYS_INLINE uint64_t follow_calls(struct ledger *ledger, const struct miss *miss)
{
    static const struct miss no_misses = {.word = NO_WORD};
    struct walk walk = {.miss = ledger->collecting ? miss : &no_misses,
                        .one_call = {0, 0, 0, ledger->collecting}};
    if (ledger->collecting)
        walk.counted = (work_t){WEIGHT_INSTRUCTION_MASK, WEIGHT_FIELD_MASK, WEIGHT_FIELD_MASK, 0};
    load_stack(&walk, ledger->calls.stack);
    uint64_t weight = follow(ledger, &walk);
    save_stack(&walk, ledger->calls.stack);
    return weight;
}

AVX2_VARIANT static uint64_t follow_calls_avx2(struct ledger *ledger, const struct miss *miss)
{
    return follow_calls(ledger, miss);
}

uint64_t ledger_follow_calls(struct ledger *ledger, const struct miss *miss)
{
    return ledger->use_avx2 ? follow_calls_avx2(ledger, miss) : follow_calls(ledger, miss);
}
