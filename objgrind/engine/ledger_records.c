/* Applies the stream's records: memory that comes and goes, threads, signals, requests. */
#include "objgrind/engine/ledger.h"

/* Reads the shadow stack from the innermost frame outwards, after one address given directly. */
struct shadow_chain {
    struct call_chain chain;
    struct ledger *ledger;
    uint64_t innermost; /* 0 if there is none, or once it has been given */
    size_t unread_frames;
};

static bool next_return_address(struct call_chain *base, struct code_place *place)
{
    struct shadow_chain *chain = (struct shadow_chain *)base;
    struct ledger *ledger = chain->ledger;
    if (chain->innermost) {
        *place = modules_place(&ledger->space.modules, chain->innermost);
        chain->innermost = 0;
        return true;
    }
    while (chain->unread_frames > 1) {
        const struct frame *frame = &ledger->calls.stack->frames.items[--chain->unread_frames];
        if (!(frame->flags & FRAME_IS_JUMP)) {
            *place = code_end_of(&ledger->code, frame->segment);
            return true;
        }
    }
    return false;
}

static struct shadow_chain chain_from(struct ledger *ledger, uint64_t innermost)
{
    return (struct shadow_chain){
        {next_return_address}, ledger, innermost, ledger->calls.stack->frames.count};
}

#define CHAIN_FROM(ledger, innermost)                                                              \
    (&(struct shadow_chain[]) { chain_from(ledger, innermost) } -> chain)

static struct thread *thread_numbered(struct ledger *ledger, uint64_t number)
{
    while (ledger->threads.count <= number)
        vector_push(&ledger->threads, {.stack = calls_new_stack(&ledger->calls)});
    return &ledger->threads.items[number];
}

static void switch_thread(struct ledger *ledger, uint64_t number)
{
    struct thread *from = thread_numbered(ledger, ledger->thread);
    from->stack = ledger->calls.stack;
    from->last = ledger->last;
    const struct thread *to = thread_numbered(ledger, number);
    ledger->calls.stack = to->stack;
    ledger->last = to->last;
    ledger->thread = number;
}

/* Its open calls end here, since the next thread may well be given the same stack. */
static void end_thread(struct ledger *ledger, uint64_t number)
{
    uint32_t running = ledger->thread;
    switch_thread(ledger, number);
    for (struct call_stack *stack = ledger->calls.stack; stack->frames.count > 1;
         stack->frames.count--) {
        calls_charge(&ledger->calls, vector_last(&stack->frames), &stack->clock, stack->miss_total);
        ledger_note_frame(ledger, vector_last(&stack->frames), false);
    }
    thread_locals_set(&ledger->thread_locals, &ledger->space.map, number, 0);
    switch_thread(ledger, running);
}

static void enter_signal(struct ledger *ledger, const struct range_record *stack)
{
    struct thread *thread = thread_numbered(ledger, ledger->thread);
    /* A handler that leaves by siglongjmp never returns, and its entry would stay for ever. */
    enum {
        MAX_NESTING = 64
    };
    if (thread->interrupted.count == MAX_NESTING)
        thread->interrupted.count = 0;
    vector_push(&thread->interrupted, {ledger->last, ledger->calls.stack});
    ledger->last = (struct last_run){0};
    if (!stack->bytes)
        return;
    /* It may lie inside the thread's own stack, where its address alone would not tell. */
    ledger->calls.stack = thread->signal_stack =
        thread->signal_stack ?: calls_new_stack(&ledger->calls);
    thread->signal_stack->low = stack->address;
    thread->signal_stack->high = stack->address + stack->bytes;
}

static void leave_signal(struct ledger *ledger)
{
    struct thread *thread = thread_numbered(ledger, ledger->thread);
    if (!thread->interrupted.count)
        return;
    ledger->last = vector_last(&thread->interrupted)->last;
    ledger->calls.stack = vector_last(&thread->interrupted)->stack;
    thread->interrupted.count--;
}

static void apply_control(struct ledger *ledger, enum control_action action)
{
    if (action == CONTROL_ZERO_COUNTS)
        ledger_zero(ledger);
    /* Inside a toggling function the switch is inverted. */
    bool inverted = ledger->toggling_frames > 0;
    if (action == CONTROL_START_COLLECTING || action == CONTROL_STOP_COLLECTING)
        ledger->switched_on = (action == CONTROL_START_COLLECTING) != inverted;
    if (action == CONTROL_TOGGLE_COLLECTING)
        ledger->switched_on = !ledger->switched_on;
    ledger->simulating = simulating_after(action, ledger->simulating);
}

void ledger_apply_record(struct ledger *ledger, const struct record *record)
{
    struct address_space *space = &ledger->space;
    const void *payload = record->payload;
    const struct range_record *range = payload;
    const struct allocate_record *allocation = payload;
    const struct pool_record *pool = payload;
    switch (record->kind) {
    case RECORD_SEGMENT:
        code_describe_next(&ledger->code);
        break;
    case RECORD_MAP:
        address_space_map(space, payload, CHAIN_FROM(ledger, 0));
        break;
    case RECORD_UNMAP:
        address_space_unmap(space, range->address, range->bytes);
        break;
    case RECORD_ALLOCATE:
        address_space_allocate(space, allocation, CHAIN_FROM(ledger, allocation->return_address));
        break;
    case RECORD_FREE:
        address_space_free(space, record->payload[0]);
        break;
    case RECORD_POOL:
        address_space_pool(space, pool, CHAIN_FROM(ledger, pool->code_address));
        break;
    case RECORD_NAME:
        address_space_name(space, payload);
        break;
    case RECORD_THREAD_STACK:
        address_space_stack(space, ledger->thread, range->address, range->bytes);
        break;
    case RECORD_THREAD_POINTER:
        thread_locals_set(&ledger->thread_locals, &space->map, ledger->thread, record->payload[0]);
        break;
    case RECORD_THREAD_SWITCH:
        switch_thread(ledger, record->payload[0]);
        break;
    case RECORD_THREAD_EXIT:
        end_thread(ledger, record->payload[0]);
        break;
    case RECORD_SIGNAL_ENTER:
        enter_signal(ledger, range);
        break;
    case RECORD_SIGNAL_RETURN:
        leave_signal(ledger);
        break;
    case RECORD_CONTROL:
        apply_control(ledger, record->payload[0]);
        break;
    default:
        break;
    }
}
