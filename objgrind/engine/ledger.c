#include "objgrind/base/cpu.h"
#include "objgrind/engine/ledger_steps.h"
#include "objgrind/engine/outcome_costs.h"

void ledger_init(struct ledger *ledger, const struct engine_options *options,
                 const struct segment_store *segments)
{
    *ledger = (struct ledger){.switched_on = !options->skip_collecting_at_start,
                              .use_avx2 = cpu_has_avx2()};
    address_space_init(&ledger->space, &options->wrapper_functions);
    ledger->code = (struct code){.segments = segments,
                                 .modules = &ledger->space.modules,
                                 .toggle_functions = &options->toggle_functions};
    calls_init(&ledger->calls);
    tally_init(&ledger->accesses);
    tally_init(&ledger->fetch_misses);
    vector_push(&ledger->threads, {.stack = ledger->calls.stack, .last.segment = NO_INDEX});
}

void ledger_deinit(struct ledger *ledger)
{
    vector_for_each (thread, &ledger->threads)
        vector_free(&thread->interrupted);
    vector_free(&ledger->threads);
    tally_deinit(&ledger->fetch_misses);
    tally_deinit(&ledger->accesses);
    calls_deinit(&ledger->calls);
    code_deinit(&ledger->code);
    address_space_deinit(&ledger->space);
}

void ledger_zero(struct ledger *ledger)
{
    vector_for_each (state, &ledger->code.states)
        state->runs = 0;
    calls_zero(&ledger->calls);
    tally_deinit(&ledger->accesses);
    tally_init(&ledger->accesses);
    tally_deinit(&ledger->fetch_misses);
    tally_init(&ledger->fetch_misses);
}

NEVER_INLINE void ledger_update_collecting(struct ledger *ledger, uint32_t position)
{
    ledger_charge_until(ledger, position);
    ledger->collecting =
        ledger->batch->simulated && ledger->switched_on != (ledger->toggling_frames > 0);
}

/* Adds the misses before `position` to the innermost frame. */
NEVER_INLINE static void pass_misses(struct ledger *ledger, uint32_t position)
{
    const struct batch *batch = ledger->batch;
    struct progress *progress = &ledger->progress;
    struct costs ignored,
        *costs = ledger->collecting ? calls_current_misses(&ledger->calls) : &ignored;
    size_t next = progress->clock_miss, end = batch->runs[position].first_access;
    for (; next < batch->miss_count && batch->misses[next].index < end; next++) {
        uint32_t site = batch->tags[batch->misses[next].index] % (1U << SITE_BITS);
        unsigned writes = ledger->code.states.items[site / SEGMENT_MAX_ACCESSES].write_mask;
        costs_add_outcome(costs, batch->misses[next].class,
                          AS_READ + (writes >> site % SEGMENT_MAX_ACCESSES & 1), 1);
    }
    progress->clock_miss = next;
    for (next = progress->clock_fetch_miss;
         next < batch->fetch_miss_count && batch->fetch_origins[next].run < position; next++)
        costs_add_outcome(costs, batch->fetch_misses[next].outcome, AS_FETCH, 1);
    progress->clock_fetch_miss = next;
}

/* Brings the clock of the stack in use up to `position`. */
ALWAYS_INLINE void advance_clock(struct ledger *ledger, uint32_t position)
{
    const struct batch *batch = ledger->batch;
    struct progress *progress = &ledger->progress;
    uint32_t weight =
        ledger->weights_before[position] - ledger->weights_before[progress->clock_run];
    uint32_t instructions = weight % (1U << WEIGHT_WRITE_SHIFT);
    uint32_t access = batch->runs[position].first_access;
    ledger->space.objects.clock += instructions;
    if (likely(ledger->collecting)) {
        struct work *clock = &ledger->calls.stack->clock;
        clock->instructions += instructions;
        clock->accesses += access - batch->runs[progress->clock_run].first_access;
        clock->writes += weight >> WEIGHT_WRITE_SHIFT;
    }
    progress->clock_run = position;
    if ((progress->clock_miss < batch->miss_count &&
         batch->misses[progress->clock_miss].index < access) ||
        (progress->clock_fetch_miss < batch->fetch_miss_count &&
         batch->fetch_origins[progress->clock_fetch_miss].run < position))
        pass_misses(ledger, position);
}

/* Pops the frames whose return addresses lie at or below `slot`. */
ALWAYS_INLINE void unwind(struct ledger *ledger, uint64_t slot, uint32_t position)
{
    struct calls *calls = &ledger->calls;
    if (unlikely(slot - calls->stack->low >= calls->stack->high - calls->stack->low))
        calls_switch_stack(calls, &ledger->space.map, slot);
    while (vector_last(&calls->stack->frames)->return_slot <= slot) {
        if (unlikely(calls_pop(calls)->toggles)) {
            ledger->toggling_frames--;
            ledger_update_collecting(ledger, position);
        }
    }
}

/* What ran before `position`. */
ALWAYS_INLINE struct last_run run_before(const struct ledger *ledger, uint32_t position)
{
    const struct run *run = &ledger->batch->runs[position];
    if (unlikely(position == 0))
        return ledger->threads.items[ledger->thread].last;
    return (struct last_run){run[-1].segment,
                             ledger->batch->addresses[max(run->first_access, 1) - 1]};
}

ALWAYS_INLINE struct frame *push_frame(struct ledger *ledger, uint64_t slot, uint32_t segment,
                                       bool is_jump)
{
    struct call_stack *stack = ledger->calls.stack;
    vector_reserve(&stack->frames, stack->frames.count + 1);
    struct frame *frame = &stack->frames.items[stack->frames.count++];
    *frame = (struct frame){
        .return_slot = slot, .at_entry = stack->clock, .segment = segment, .is_jump = is_jump};
    return frame;
}

/* The frame for a function that was jumped to, or NULL if that is no call. */
NEVER_INLINE static struct frame *frame_for_jump(struct ledger *ledger, uint32_t from_segment,
                                                 const struct segment_state *to, uint32_t position)
{
    const struct segment_state *from = &ledger->code.states.items[from_segment];
    struct call_stack *stack = ledger->calls.stack;
    struct frame *frame = vector_last(&stack->frames);
    if (from->function == to->function || from->roles & ROLE_RETURNS)
        return NULL;
    if (!frame->edge && stack->frames.count > 1)
        return frame;
    if (to->roles & ROLE_LOOSE)
        return NULL;
    /* Functions that jump to each other, as a state machine's do, must not pile up frames. */
    enum {
        MAX_JUMPS = 16
    };
    if (stack->frames.count > MAX_JUMPS && frame[-MAX_JUMPS + 1].is_jump &&
        frame[-MAX_JUMPS + 1].return_slot == frame->return_slot &&
        calls_pop(&ledger->calls)->toggles) {
        ledger->toggling_frames--;
        ledger_update_collecting(ledger, position);
    }
    return push_frame(ledger, vector_last(&stack->frames)->return_slot, from_segment, true);
}

ALWAYS_INLINE void enter_function(struct ledger *ledger, const struct segment_state *entered,
                                  uint32_t position)
{
    struct segment_state *states = ledger->code.states.items;
    struct last_run last = run_before(ledger, position);
    if (unlikely(last.segment == NO_INDEX))
        return;
    advance_clock(ledger, position);
    struct frame *frame;
    if (likely(states[last.segment].roles & ROLE_CALLS)) {
        unwind(ledger, last.last_address, position);
        frame = push_frame(ledger, last.last_address, last.segment, false);
    } else if (!(frame = frame_for_jump(ledger, last.segment, entered, position))) {
        return;
    }
    if (entered->roles & ROLE_STUB)
        return;
    if (unlikely(entered->roles & ROLE_TOGGLES)) {
        frame->toggles = true;
        ledger->toggling_frames++;
        ledger_update_collecting(ledger, position);
    }
    frame->edge = calls_edge(&ledger->calls, states, frame->segment, entered->function);
    ledger->calls.edges.items[frame->edge].calls += ledger->collecting;
}

ALWAYS_INLINE void transfer(struct ledger *ledger, uint32_t position)
{
    const struct run *run = &ledger->batch->runs[position];
    const struct segment_state *state = &ledger->code.states.items[run->segment];
    if (state->roles & ROLE_ENTERS)
        enter_function(ledger, state, position);
    if (state->roles & ROLE_RETURNS) {
        advance_clock(ledger, position + 1);
        unwind(ledger, ledger->batch->addresses[run[1].first_access - 1], position + 1);
    }
}

/* Counts the runs, sums their weights, and lists those that enter or leave a function. */
static void survey(struct ledger *ledger)
{
    const struct batch *batch = ledger->batch;
    struct segment_state *states = ledger->code.states.items;
    uint32_t weight = 0;
    size_t transfers = 0;
    for (size_t i = 0, count = batch->run_count; i < count; i++) {
        struct segment_state *state = &states[batch->runs[i].segment];
        state->runs++;
        ledger->weights_before[i + 1] = weight += state->weight;
        ledger->transfers[transfers] = i;
        transfers += (state->roles & (ROLE_ENTERS | ROLE_RETURNS)) != 0;
    }
    ledger->transfers[transfers] = UINT16_MAX;
}

static const uint64_t *apply_note(struct ledger *ledger, const uint64_t *note)
{
    ledger_charge_until(ledger, note[0]);
    ledger_apply_note(ledger, note[0], note + 1);
    return note + 2 + header_payload(note[1]);
}

void ledger_take(struct ledger *ledger, const struct batch *batch)
{
    const uint64_t *note = batch->notes, *notes_end = note + batch->note_words;
    ledger->batch = batch;
    ledger->progress = (struct progress){0};
    ledger_update_collecting(ledger, 0);
    /* Mappings stand here, and must be known before the code that is in them. */
    while (note < notes_end && note[0] == 0)
        note = apply_note(ledger, note);
    code_describe(&ledger->code, batch->segment_count);
    survey(ledger);
    for (const uint16_t *next = ledger->transfers;;) {
        uint32_t position = note < notes_end ? note[0] : batch->run_count;
        while (*next < position)
            transfer(ledger, *next++);
        advance_clock(ledger, position);
        if (note == notes_end)
            break;
        note = apply_note(ledger, note);
    }
    ledger_charge_until(ledger, batch->run_count);
    ledger->threads.items[ledger->thread].last = run_before(ledger, batch->run_count);
}
