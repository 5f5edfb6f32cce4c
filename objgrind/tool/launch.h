/* Starts the engine's process, out of the program's sight. */
#pragma once

#include "objgrind/tool/valgrind.h"

/* Closes both descriptors here. `options` ends with NULL. */
void launch_engine(Int socket, Int ring, const HChar *const *options);
