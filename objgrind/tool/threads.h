/* Records threads' births, turns and deaths, and the signals that they handle. */
#pragma once

#include "objgrind/tool/valgrind.h"

void threads_track(void);
void threads_init(void);

/* Makes the records that follow this thread's. */
void threads_switch_to(ThreadId tid);
void threads_send_pointer(ThreadId tid);
