#include "objgrind/tool/allocators.h"

#include "objgrind/tool/allocator_symbols.h"
#include "objgrind/tool/ir.h"
#include "objgrind/tool/sender.h"

struct allocator_call {
    Addr return_slot; /* The stack pointer at entry; NOT_IN_ALLOCATOR if there is no call */
    Addr return_address;
    enum allocator_form form;
    UWord arguments[3];
};

#define NOT_IN_ALLOCATOR (~(Addr)0)

static struct allocator_call call = {.return_slot = NOT_IN_ALLOCATOR};
/* By thread. An entry is unused while its return_slot is 0. */
static struct allocator_call *descheduled;

/* A call that a signal has interrupted. Handlers nest, and need not return. */
struct interrupted_call {
    struct interrupted_call *next; /* The first two members are VgHashNode's */
    Addr stack;                    /* Which the handler's return restores */
    struct allocator_call call;
};

static VgHashTable *interrupted;

void allocators_init(void)
{
    descheduled = VG_(calloc)("objgrind.calls", VG_N_THREADS, sizeof(*descheduled));
    interrupted = VG_(HT_construct)("objgrind.interrupted");
}

Bool allocators_running(void)
{
    return call.return_slot != NOT_IN_ALLOCATOR;
}

static void enter_allocator(UWord form, Addr stack, UWord first, UWord second, UWord third)
{
    if (allocators_running() && stack <= call.return_slot)
        return;
    call = (struct allocator_call){stack, *(Addr *)stack, form, {first, second, third}};
    if (form == FORM_FREE && first)
        SEND(RECORD_FREE, address_record, first);
}

static UWord requested_bytes(void)
{
    const UWord *arguments = call.arguments;
    switch (call.form) {
    case FORM_CALLOC:
        return arguments[0] * arguments[1];
    case FORM_MEMALIGN:
    case FORM_REALLOC:
        return arguments[1];
    case FORM_REALLOCARRAY:
        return arguments[1] * arguments[2];
    case FORM_POSIX_MEMALIGN:
        return arguments[2];
    default:
        return arguments[0];
    }
}

static void leave_allocator(Addr stack, Addr target, UWord result)
{
    /* Any other return from this high up means that an exception has left the allocator. */
    Bool returned = stack == call.return_slot + sizeof(Addr) && target == call.return_address;
    call.return_slot = NOT_IN_ALLOCATOR;
    if (!returned || call.form == FORM_FREE)
        return;
    Bool by_argument = call.form == FORM_POSIX_MEMALIGN;
    if (by_argument)
        result = (Int)result == 0 ? *(Addr *)call.arguments[0] : 0;
    Bool resizes = call.form == FORM_REALLOC || call.form == FORM_REALLOCARRAY;
    Addr old = resizes ? call.arguments[0] : 0;
    if (result)
        SEND(RECORD_ALLOCATE, allocate_record, result, requested_bytes(), old, target, by_argument);
    else if (old && requested_bytes() == 0)
        SEND(RECORD_FREE, address_record, old);
}

void allocators_instrument_entry(IRSB *block, Addr entry)
{
    enum allocator_form form = allocator_form_at(entry);
    if (form == FORM_NONE)
        return;
    ir_call(block, NULL, enter_allocator,
            mkIRExprVec_5(ir_word(form), ir_register(block, GUEST_OFFSET(RSP)),
                          ir_register(block, GUEST_OFFSET(RDI)),
                          ir_register(block, GUEST_OFFSET(RSI)),
                          ir_register(block, GUEST_OFFSET(RDX))));
}

void allocators_instrument_return(IRSB *block)
{
    IRExpr *stack = ir_register(block, GUEST_OFFSET(RSP));
    IRExpr *passed = ir_binop(block, Iop_CmpLT64U, ir_load(block, &call.return_slot), stack);
    ir_call(block, passed, leave_allocator,
            mkIRExprVec_3(stack, block->next, ir_register(block, GUEST_OFFSET(RAX))));
}

void allocators_switch_thread(ThreadId from, ThreadId to)
{
    descheduled[from] = call;
    call = descheduled[to];
    call.return_slot = call.return_slot ?: NOT_IN_ALLOCATOR;
    descheduled[to].return_slot = 0;
}

void allocators_enter_signal(ThreadId tid)
{
    VG_(free)(VG_(HT_remove)(interrupted, VG_(get_SP)(tid)));
    if (!allocators_running())
        return;
    struct interrupted_call *saved = VG_(malloc)("objgrind.interrupted", sizeof(*saved));
    *saved = (struct interrupted_call){.stack = VG_(get_SP)(tid), .call = call};
    VG_(HT_add_node)(interrupted, saved);
    call.return_slot = NOT_IN_ALLOCATOR;
}

void allocators_leave_signal(ThreadId tid)
{
    struct interrupted_call *saved = VG_(HT_remove)(interrupted, VG_(get_SP)(tid));
    call = saved ? saved->call : (struct allocator_call){.return_slot = NOT_IN_ALLOCATOR};
    VG_(free)(saved);
}
