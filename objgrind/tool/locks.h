/* Records locks, semaphores and joins, whose functions it knows by name. */
#pragma once

#include "objgrind/tool/valgrind.h"

void locks_init(void);
void locks_switch_thread(ThreadId to);
void locks_forget_thread(ThreadId tid);

/* Whether a wait at this address is only the running thread's way of getting a lock. */
Bool locks_explain_wait(Addr address);

void locks_instrument_entry(IRSB *block, Addr entry);
void locks_instrument_return(IRSB *block);
