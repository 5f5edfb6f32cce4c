#include "objgrind/tool/syscalls.h"

#include "objgrind/tool/requests.h"
#include "objgrind/tool/run_queue.h"
#include "objgrind/tool/sender.h"
#include "objgrind/tool/threads.h"
#include "objgrind/tool/waits.h"

enum {
    X_OK = 1
};

static Bool handles_faults;

Bool syscalls_handles_faults(void)
{
    return handles_faults;
}

static void note_signal_action(Int signal, Addr action)
{
    if (handles_faults || (signal != VKI_SIGSEGV && signal != VKI_SIGBUS && signal != VKI_SIGFPE) ||
        !VG_(am_is_valid_for_client)(action, sizeof(Addr), VKI_PROT_READ) ||
        *(Addr *)action <= (Addr)VKI_SIG_IGN)
        return;
    handles_faults = True;
    discard_all_translations();
}

/* Valgrind does not call the tool again after an exec that works. */
static void before_syscall(ThreadId tid, UInt number, UWord *arguments, UInt argument_count)
{
    run_queue_set_parting(PARTING_LEAVES);
    waits_before_syscall(number, arguments);
    /* A search along PATH tries many files that are not there. */
    if (number == __NR_execveat ||
        (number == __NR_execve &&
         raw_syscall(__NR_access, (UWord)client_string(arguments[0]), X_OK, 0, 0) == 0))
        sender_request(MESSAGE_EXEC);
}

static void after_syscall(ThreadId tid, UInt number, UWord *arguments, UInt argument_count,
                          SysRes result)
{
    threads_switch_to(tid);
    run_queue_set_parting(PARTING_REJOINS);
    waits_after_syscall(number, arguments, result);
    if (number == __NR_arch_prctl && arguments[0] == VKI_ARCH_SET_FS)
        threads_send_pointer(tid);
    if (number == __NR_rt_sigaction)
        note_signal_action(arguments[0], arguments[1]);
}

void syscalls_track(void)
{
    VG_(needs_syscall_wrapper)(before_syscall, after_syscall);
}
