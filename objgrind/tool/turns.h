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

void turns_note_creation(void);
void turns_note_exit(void);
void turns_note_switch(void);
/* Changes whenever another thread runs. */
UInt turns_number(void);

void turns_note_chunk(void);
/* A turn that ended inside a lock would make the other threads sleep on it. */
void turns_hold(Bool holding);
void turns_end(void);
