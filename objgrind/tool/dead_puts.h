/* Removes writes to guest registers that are overwritten before anything can see them. */
#pragma once

#include "objgrind/tool/valgrind.h"

/*
 * VEX would do this before instrumentation, and so lose the loads that fed those writes.
 * Once the program handles faults, every register is right wherever it may fault.
 * With `keeps_pinned`, those that our back end keeps in the host's are right at each instruction.
 */
void remove_dead_puts(IRSB *block, Bool keeps_pinned);
