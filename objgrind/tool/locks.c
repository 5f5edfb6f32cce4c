#include "objgrind/tool/locks.h"

#include "objgrind/tool/ir.h"
#include "objgrind/tool/name_list.h"
#include "objgrind/tool/sender.h"
#include "objgrind/tool/turns.h"

enum {
    NOTHING = SYNC_ACTION_COUNT,
    /* In place of an argument's number, for the locks that libgomp keeps to itself. */
    UNNAMED_CRITICAL = 3,
    UNNAMED_ATOMIC,
    LAST_LOCK,
    MUTEX_BYTES = 40,
};

static const struct lock_function {
    UChar at_entry, at_return; /* enum sync_action */
    UChar argument;
    Bool may_fail;      /* Unless it returns 0 */
    const HChar *names; /* Each between spaces, without leading underscores */
} functions[] = {
    {NOTHING, SYNC_LOCK, 0, True,
     " pthread_mutex_lock pthread_mutex_trylock pthread_mutex_timedlock pthread_mutex_clocklock"
     " pthread_spin_lock pthread_spin_trylock pthread_rwlock_wrlock pthread_rwlock_trywrlock "},
    {NOTHING, SYNC_LOCK_SHARED, 0, True, " pthread_rwlock_rdlock pthread_rwlock_tryrdlock "},
    {NOTHING, SYNC_LOCK, 0, False,
     " omp_set_lock omp_set_lock_ omp_set_nest_lock omp_set_nest_lock_ GOMP_critical_name_start "},
    /* In glibc, pthread_spin_init is another name of pthread_spin_unlock. */
    {SYNC_UNLOCK, NOTHING, 0, False,
     " pthread_mutex_unlock pthread_spin_unlock pthread_spin_init pthread_rwlock_unlock"
     " omp_unset_lock omp_unset_lock_ omp_unset_nest_lock omp_unset_nest_lock_"
     " GOMP_critical_name_end "},
    {NOTHING, SYNC_LOCK, UNNAMED_CRITICAL, False, " GOMP_critical_start "},
    {SYNC_UNLOCK, NOTHING, UNNAMED_CRITICAL, False, " GOMP_critical_end "},
    {NOTHING, SYNC_LOCK, UNNAMED_ATOMIC, False, " GOMP_atomic_start "},
    {SYNC_UNLOCK, NOTHING, UNNAMED_ATOMIC, False, " GOMP_atomic_end "},
    {NOTHING, SYNC_LOCK, 2, False, " kmpc_critical kmpc_critical_with_hint "},
    {SYNC_UNLOCK, NOTHING, 2, False, " kmpc_end_critical "},
    {SYNC_UNLOCK, SYNC_LOCK, 1, False,
     " pthread_cond_wait pthread_cond_timedwait pthread_cond_clockwait "},
    {SYNC_SIGNAL, NOTHING, LAST_LOCK, False, " pthread_cond_signal pthread_cond_broadcast "},
    {SYNC_POST, NOTHING, 0, False, " sem_post "},
    {NOTHING, SYNC_TAKE, 0, True, " sem_wait sem_trywait sem_timedwait sem_clockwait "},
    {NOTHING, SYNC_JOIN, 0, True,
     " pthread_join pthread_tryjoin_np pthread_timedjoin_np thrd_join "},
};

#define NOT_IN_CALL (~(Addr)0)

/* The outermost call of such a function. */
struct lock_call {
    Addr return_slot;
    const struct lock_function *function; /* NULL if there is none */
    Addr object;
    UInt held_locks;
    Addr last_lock;
};

static struct lock_call *calls, *call; /* By thread, and the running one's */
static Addr return_slot = NOT_IN_CALL; /* That one's, for generated code */

static void publish(void)
{
    return_slot = call->function ? call->return_slot : NOT_IN_CALL;
    turns_hold(call->function || call->held_locks);
}

void locks_init(void)
{
    call = calls = VG_(calloc)("objgrind.locks", VG_N_THREADS, sizeof(*calls));
}

void locks_switch_thread(ThreadId to)
{
    call = &calls[to];
    publish();
}

void locks_forget_thread(ThreadId tid)
{
    calls[tid] = (struct lock_call){0};
}

Addr locks_awaited(Addr address)
{
    const struct lock_function *function = call->function;
    if (!function || function->at_return == SYNC_TAKE)
        return address;
    if (function->at_return == SYNC_JOIN)
        return call->object;
    return function->at_entry == NOTHING || address - call->object < MUTEX_BYTES ? 0 : address;
}

static void act(UInt action)
{
    if (action == NOTHING)
        return;
    SEND(RECORD_SYNC, sync_record, action, call->object, 0);
    call->last_lock = action <= SYNC_UNLOCK ? call->object : call->last_lock;
    call->held_locks += action == SYNC_LOCK || action == SYNC_LOCK_SHARED;
    call->held_locks -= action == SYNC_UNLOCK && call->held_locks;
}

static void enter_function(const struct lock_function *function, Addr stack, Addr object)
{
    if (call->function && stack <= call->return_slot)
        return;
    call->return_slot = stack;
    call->function = function;
    call->object = function->argument == LAST_LOCK ? call->last_lock : object;
    act(function->at_entry);
    publish();
}

static void leave_function(Addr stack, UWord result)
{
    if (stack == call->return_slot + sizeof(Addr) && !(call->function->may_fail && (Int)result))
        act(call->function->at_return);
    call->function = NULL;
    publish();
}

static const struct lock_function *function_at(Addr entry)
{
    const HChar *name;
    if (!VG_(get_fnname_if_entry)(VG_(current_DiEpoch)(), entry, &name))
        return NULL;
    name += VG_(strspn)(name, "_");
    for (SizeT i = 0; i < ARRAY_SIZE(functions); i++) {
        if (name_list_has(functions[i].names, name))
            return &functions[i];
    }
    return NULL;
}

void locks_instrument_entry(IRSB *block, Addr entry)
{
    static const Int arguments[] = {GUEST_OFFSET(RDI), GUEST_OFFSET(RSI), GUEST_OFFSET(RDX)};
    const struct lock_function *function = function_at(entry);
    if (!function)
        return;
    IRExpr *object = function->argument < ARRAY_SIZE(arguments)
                         ? ir_register(block, arguments[function->argument])
                         : ir_word(function->argument);
    ir_call(block, NULL, enter_function,
            mkIRExprVec_3(ir_word((Addr)function), ir_register(block, GUEST_OFFSET(RSP)), object));
}

void locks_instrument_return(IRSB *block)
{
    IRExpr *stack = ir_register(block, GUEST_OFFSET(RSP));
    ir_call(block, ir_binop(block, Iop_CmpLT64U, ir_load(block, &return_slot), stack),
            leave_function, mkIRExprVec_2(stack, ir_register(block, GUEST_OFFSET(RAX))));
}
