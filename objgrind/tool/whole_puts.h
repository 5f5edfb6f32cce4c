/* Widens writes to part of a guest register into writes to all of it. */
#pragma once

#include "objgrind/tool/valgrind.h"

/*
 * Guest registers live in memory, and a wide load after a narrow store stalls until every earlier
 * store has finished, those to the ring among them. That made scalar floating point 3 times slower.
 */
IRSB *widen_puts(const IRSB *block);
