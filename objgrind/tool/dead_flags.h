/* Looks ahead in the program's code, as VEX does not, to see whether the flags will be read. */
#pragma once

#include "objgrind/tool/valgrind.h"

/* True only if the code at `target` is sure to set them all before it reads any. */
Bool flags_are_dead_at(Addr target);
