/* Records locks, semaphores and joins, whose functions it knows by name. */
#pragma once

#include "objgrind/tool/valgrind.h"

void locks_init(void);
void locks_switch_thread(ThreadId to);
void locks_forget_thread(ThreadId tid);

/* What a futex wait is for: its own address, the thread that is being joined, or 0 for a lock. */
Addr locks_awaited(Addr address);

void locks_instrument_entry(IRSB *block, Addr entry);
void locks_instrument_return(IRSB *block);
