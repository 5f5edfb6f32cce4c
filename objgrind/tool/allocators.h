/*
 * Watches the program's own allocator without replacing it, so that its blocks stay where they
 * would be. Entry points are recognised by symbol; the outermost call is the allocation.
 */
#pragma once

#include "objgrind/tool/valgrind.h"

void allocators_init(void);

void allocators_instrument_entry(IRSB *block, Addr entry);
/* Goes last in a block that returns. */
void allocators_instrument_return(IRSB *block);

/* Whether the running thread is inside the allocator. */
Bool allocators_running(void);
void allocators_switch_thread(ThreadId from, ThreadId to);
/* A handler's returns, on a stack of its own, must not end the call that it interrupted. */
void allocators_enter_signal(ThreadId tid);
void allocators_leave_signal(ThreadId tid);
