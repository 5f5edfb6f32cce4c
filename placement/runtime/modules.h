/* Tells the plan's modules among those that are loaded, wherever they have been put. */
#pragma once

#include "placement/runtime/process.h"

#pragma GCC visibility push(hidden)

/* Binds the statics. Ends the process if it is of another build than the plan's. */
void modules_start(void);
/* The site that a return address is, or NO_INDEX. */
uint32_t modules_find_site(uintptr_t return_address);

#pragma GCC visibility pop
