/*
 * Keeps threads' turns short and equal, so that the engine can interleave them again from a small
 * backlog. Nothing here acts until the program has a second thread.
 */
#pragma once

#include "objgrind/tool/valgrind.h"

/* Call before Valgrind's scheduler starts. Without it, threads run as under Cachegrind. */
void turns_enable(void);
/* Whether that was called, and a second thread has been created since. */
Bool turns_are_taken(void);

void turns_note_creation(ThreadId parent, ThreadId child);
void turns_note_exit(ThreadId tid);
void turns_note_switch(void);
/* The thread is about to run the program's code. */
void turns_note_running(ThreadId tid);
void turns_note_system_call(void);
/* So many have been woken from a futex, or with -1, one of those is back. */
void turns_note_woken(Int threads);
/* Changes whenever another thread runs. */
UInt turns_number(void);

void turns_note_chunk(void);
/* A turn that ended inside a lock would make the other threads sleep on it. */
void turns_hold(Bool holding);
void turns_end(void);
