/* Cuts a translated block into segments, describes them, and adds the code that records runs. */
#pragma once

#include "objgrind/tool/valgrind.h"

IRSB *instrument_block(IRSB *block);
