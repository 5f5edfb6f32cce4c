/* Client requests, and the monitor commands of vgdb. */
#pragma once

#include "objgrind/tool/valgrind.h"

Bool requests_handle(ThreadId tid, UWord *arguments, UWord *result);

/* The program's string, cut where it becomes unreadable. It lasts until the next call. */
const HChar *client_string(Addr address);
