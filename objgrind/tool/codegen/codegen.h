/*
 * A back end of our own for the usual blocks, in place of VEX's, which keeps the others.
 *
 * A block's IR is lowered to nodes (lower.h), planned backwards (plan.h) and emitted (emit.h) into
 * memory of ours (links.h). Valgrind's own translation of it is only a way in.
 */
#pragma once

#include "objgrind/tool/valgrind.h"

/* Before the options are read. */
void codegen_track(void);
/* Whether it was one of the back end's. Exits if its value is wrong. */
Bool codegen_take_option(const HChar *option);
/* Turns it on, unless the user or the processor rules it out. */
void codegen_start(void);
Bool codegen_is_on(void);
/* For --stats=yes. */
void codegen_print_statistics(void);
