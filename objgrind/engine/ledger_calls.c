/*
 * Follows a stretch's calls and returns.
 *
 * Most calls return within the stretch, in the usual way. They get no frame, and are charged with
 * the difference of two weights. Only those that are still open when anything else happens are
 * pushed on the shadow stack.
 */
#include "objgrind/base/cpu.h"
#include "objgrind/engine/ledger_frames.h"

/* A call or jump that has no frame. */
struct light_call {
    uint64_t return_slot;
    size_t transfer;
};

/* What the loop keeps in registers. */
struct walk {
    struct light_call *base, *top; /* The base stands for the innermost frame */
    uint64_t stack_low;
    struct call_edge *edges;
};

ALWAYS_INLINE void start_walk(struct walk *walk, const struct calls *calls)
{
    const struct call_stack *stack = calls->stack;
    walk->top = walk->base;
    walk->top->return_slot = min(vector_last(&stack->frames)->return_slot, stack->high);
    walk->stack_low = stack->low;
    walk->edges = calls->edges.items;
}

ALWAYS_INLINE void charge_call(struct ledger *ledger, const struct walk *walk, uint64_t closing)
{
    const struct miss_sums *sums = &ledger->miss_sums;
    uint64_t opening = ledger->stretch.transfers[walk->top->transfer];
    struct call_edge *edge = &walk->edges[ledger->stretch.edges[walk->top->transfer]];
    work_t work;
    work_of_weight(&work, closing - opening); /* Their kinds differ by one, which counts the call */
    edge->work += work;
    size_t first = sums->before_word[weight_words(opening)];
    size_t last = sums->before_word[weight_words(closing)];
    if (unlikely(edge->latest_misses[FEW_MISSES_TOTAL] + last - first > UINT8_MAX))
        calls_widen_misses(&ledger->calls, edge);
    edge->latest_misses += sums->of_first[last] - sums->of_first[first];
}

/* Each of these is false, and changes no stack, if the transfer needs frames. */

ALWAYS_INLINE bool call_lightly(struct walk *walk, uint64_t slot, size_t index)
{
    if (unlikely(slot >= walk->top->return_slot || slot < walk->stack_low))
        return false;
    *++walk->top = (struct light_call){slot, index};
    return true;
}

ALWAYS_INLINE bool return_lightly(struct ledger *ledger, struct walk *walk, uint64_t slot,
                                  uint64_t transfer)
{
    if (unlikely(slot != walk->top->return_slot || walk->top == walk->base))
        return false;
    do {
        if (likely(ledger->collecting))
            charge_call(ledger, walk, transfer);
    } while (unlikely((--walk->top)->return_slot == slot));
    return true;
}

ALWAYS_INLINE bool jump_lightly(struct stretch *stretch, struct walk *walk, size_t index)
{
    const struct light_call *top = walk->top;
    if (top == walk->base || !stretch->edges[top->transfer] ||
        (top - walk->base > MAX_JUMPS && top[-MAX_JUMPS].return_slot == top->return_slot))
        return false;
    *++walk->top = (struct light_call){top->return_slot, index};
    stretch->transfers[index] = transfer_weight(stretch->transfers[index]) + TRANSFER_CALL;
    return true;
}

ALWAYS_INLINE uint32_t segment_before(const struct stretch *stretch, size_t transfer)
{
    return fetch_segment(*run_before(stretch->words + weight_words(stretch->transfers[transfer])));
}

/* Does what ledger_enter would. */
ALWAYS_INLINE bool enter_lightly(struct ledger *ledger, struct walk *walk, uint64_t slot,
                                 size_t index)
{
    struct stretch *stretch = &ledger->stretch;
    uint64_t weight = transfer_weight(stretch->transfers[index]);
    uint32_t from = segment_before(stretch, index);
    uint32_t to = fetch_segment(stretch->words[weight_words(weight)]);
    struct passage passage = *passage_between(&ledger->passages, from, to);
    if (!passage.is_plain && ledger->code.states[to].roles & (ROLE_TOGGLES | ROLE_HAS_LOCALS))
        return false;
    if (passage.kind != PASSAGE_CALL && walk->top == walk->base)
        return false;
    bool leaves_stub = passage.kind != PASSAGE_CALL && !stretch->edges[walk->top->transfer];
    if (leaves_stub) {
        index = walk->top->transfer;
        from = segment_before(stretch, index);
    } else if (passage.kind == PASSAGE_WITHIN) {
        return true;
    }
    stretch->edges[index] = passage_edge(&ledger->passages, from, to);
    walk->edges = ledger->calls.edges.items;
    if (passage.kind != PASSAGE_CALL)
        return leaves_stub || jump_lightly(stretch, walk, index);
    stretch->transfers[index] = weight + TRANSFER_CALL;
    return call_lightly(walk, slot, index);
}

ALWAYS_INLINE bool follow_lightly(struct ledger *ledger, struct walk *walk,
                                  const uint64_t *last_words, size_t index)
{
    uint64_t transfer = ledger->stretch.transfers[index];
    uint64_t slot = data_address(last_words[weight_words(transfer)]);
    if (transfer_kind(transfer) == TRANSFER_CALL)
        return call_lightly(walk, slot, index);
    if (likely(transfer_kind(transfer) == TRANSFER_RETURN))
        return return_lightly(ledger, walk, slot, transfer);
    return transfer_kind(transfer) == TRANSFER_JUMP ? jump_lightly(&ledger->stretch, walk, index)
                                                    : enter_lightly(ledger, walk, slot, index);
}

ALWAYS_INLINE void push_frames(struct ledger *ledger, const struct walk *walk,
                               struct stack_time *time)
{
    for (const struct light_call *call = walk->base + 1; call <= walk->top; call++)
        ledger_transfer(ledger, time, call->transfer);
}

/* Gives `end`, or the transfer at which the stretch must stop. */
ALWAYS_INLINE size_t follow_transfers(struct ledger *ledger, struct stack_time *time, size_t next,
                                      size_t end)
{
    struct light_call calls[MAX_STRETCH_WORDS + 1];
    struct walk walk = {.base = calls};
    const uint64_t *last_words = ledger->stretch.words - 1;
    for (;; next++) {
        start_walk(&walk, &ledger->calls);
        while (next < end && likely(follow_lightly(ledger, &walk, last_words, next)))
            next++;
        push_frames(ledger, &walk, time);
        if (next == end || !ledger_transfer(ledger, time, next))
            return next;
    }
}

/* Follows the transfers in rounds, each with as many misses as can be summed at a time. */
ALWAYS_INLINE uint64_t follow(struct ledger *ledger, const struct miss *miss)
{
    const struct stretch *stretch = &ledger->stretch;
    const size_t length = weight_words(stretch->weight), count = stretch->transfer_count;
    const size_t after_transfers = count ? weight_words(stretch->transfers[count - 1]) + 1 : 0;
    struct stack_time time = {0};
    for (size_t next = 0, from = 0, to = 0; to < length; from = to) {
        size_t summed = miss_sums_take(&ledger->miss_sums, stretch, miss, from, after_transfers);
        miss += summed;
        to = min(miss->word - stretch->offset, length);
        size_t end = to == length ? count : next;
        while (end < count && weight_words(stretch->transfers[end]) <= to)
            end++;
        time.misses = 0;
        next = follow_transfers(ledger, &time, next, end);
        if (next < end)
            return transfer_weight(stretch->transfers[next]);
        uint64_t weight = to == length ? stretch->weight : time.weight;
        advance_clock(ledger, &time, (struct stack_time){weight, summed});
    }
    return stretch->weight;
}

AVX2_VARIANT static uint64_t follow_avx2(struct ledger *ledger, const struct miss *miss)
{
    return follow(ledger, miss);
}

uint64_t ledger_follow_calls(struct ledger *ledger, const struct miss *miss)
{
    const struct stretch *stretch = &ledger->stretch;
    struct last_run last = ledger->last;
    ledger->last.fetch = 0;
    uint32_t first = fetch_segment(*stretch->words);
    if (last.fetch && ledger->code.states[first].roles & ROLE_ENTERS &&
        !ledger_enter(ledger, last, first))
        return 0;
    static const struct miss no_misses = {.word = NO_WORD};
    miss = ledger->collecting ? miss : &no_misses;
    uint64_t weight = ledger->use_avx2 ? follow_avx2(ledger, miss) : follow(ledger, miss);
    const uint64_t *end = stretch->words + stretch->room;
    if (weight_words(weight) == stretch->room)
        ledger->last = (struct last_run){*run_before(end), end[-1]};
    return weight;
}
