/* --values=yes: profiles the values that are loaded and passed, and finds wasted accesses. */
#pragma once

#include "objgrind/tool/valgrind.h"

/* Call before sender_start. Does nothing unless the options, which end with NULL, ask for it. */
void values_init(const HChar *const *options);
Bool values_are_watched(void);

/* `recorded` is what instrument_block made of `block`. */
IRSB *values_instrument(const IRSB *block, IRSB *recorded);
