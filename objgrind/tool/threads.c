#include "objgrind/tool/threads.h"

#include "objgrind/tool/allocators.h"
#include "objgrind/tool/locks.h"
#include "objgrind/tool/run_queue.h"
#include "objgrind/tool/sender.h"
#include "objgrind/tool/turns.h"

/* Valgrind reuses its ids, and the stream does not. */
static uint32_t *numbers;
static uint32_t created;
static ThreadId running;

void threads_init(void)
{
    numbers = VG_(calloc)("objgrind.threads", VG_N_THREADS, sizeof(*numbers));
    locks_init();
}

void threads_switch_to(ThreadId tid)
{
    if (tid == running || tid == VG_INVALID_THREADID)
        return;
    allocators_switch_thread(running, tid);
    running = tid;
    SEND(RECORD_THREAD_SWITCH, thread_record, numbers[tid]);
    turns_note_switch();
    locks_switch_thread(tid);
}

void threads_send_pointer(ThreadId tid)
{
    Addr pointer = guest_register(tid, GUEST_OFFSET(FS_CONST));
    if (pointer)
        SEND(RECORD_THREAD_POINTER, address_record, pointer);
}

static void on_create(ThreadId parent, ThreadId child)
{
    threads_switch_to(parent);
    locks_forget_thread(child);
    numbers[child] = created++;
    SEND(RECORD_THREAD_CREATE, thread_record, numbers[child]);
    if (numbers[child] == 0)
        return;
    turns_note_creation();
    run_queue_expect(1);
}

static void on_first_instruction(ThreadId tid)
{
    if (numbers[tid] == 0)
        sender_await_engine();
    else
        run_queue_expect(-1);
    threads_switch_to(tid);
    SizeT bytes = VG_(thread_get_stack_size)(tid);
    SEND(RECORD_THREAD_STACK, range_record, VG_(thread_get_stack_max)(tid) + 1 - bytes, bytes);
    threads_send_pointer(tid);
}

static void on_exit(ThreadId tid)
{
    SEND(RECORD_THREAD_EXIT, thread_record, numbers[tid]);
    turns_note_exit();
    if (tid == VG_(get_running_tid)())
        run_queue_set_parting(PARTING_LEAVES);
    else
        run_queue_expect(-1); /* Its clone has failed */
}

static void on_turn(ThreadId tid, ULong blocks_so_far)
{
    threads_switch_to(tid);
    run_queue_set_parting(PARTING_REJOINS);
}

static void on_signal(ThreadId tid, Int signal, Bool on_alternate_stack)
{
    threads_switch_to(tid);
    allocators_enter_signal(tid);
    SEND(RECORD_SIGNAL_ENTER, range_record, VG_(thread_get_altstack_min)(tid),
         on_alternate_stack ? VG_(thread_get_altstack_size)(tid) : 0);
}

static void on_signal_return(ThreadId tid, Int signal)
{
    threads_switch_to(tid);
    allocators_leave_signal(tid);
    sender_record(RECORD_SIGNAL_RETURN, NULL, 0, NULL);
}

void threads_track(void)
{
    VG_(track_pre_thread_ll_create)(on_create);
    VG_(track_pre_thread_first_insn)(on_first_instruction);
    VG_(track_pre_thread_ll_exit)(on_exit);
    VG_(track_start_client_code)(on_turn);
    VG_(track_pre_deliver_signal)(on_signal);
    VG_(track_post_deliver_signal)(on_signal_return);
}
