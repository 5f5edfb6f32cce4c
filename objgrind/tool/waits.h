/* Records what orders threads: futexes, sleeps and spin-waits, and through locks.h, locks. */
#pragma once

#include "objgrind/tool/valgrind.h"

void waits_before_syscall(UInt number, const UWord *arguments);
void waits_after_syscall(UInt number, const UWord *arguments, SysRes result);

/* `recording` is `original` with the code that writes its words. */
IRSB *waits_instrument(const IRSB *original, IRSB *recording, Addr entry);
