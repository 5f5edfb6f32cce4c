/* Removes writes to guest registers that are overwritten before anything can see them. */
#pragma once

#include "objgrind/tool/valgrind.h"

/*
 * VEX would do this before instrumentation, and so lose the loads that fed those writes.
 * With `precise_faults`, every register is right wherever the program may fault.
 */
void remove_dead_puts(IRSB *block, Bool precise_faults);
