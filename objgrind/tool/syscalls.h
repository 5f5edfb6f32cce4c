/* The system calls that the recorder must know of. */
#pragma once

#include "objgrind/tool/valgrind.h"

void syscalls_track(void);

/* Whether the program has a handler that could look at its registers after a fault, or resume. */
Bool syscalls_handles_faults(void);
