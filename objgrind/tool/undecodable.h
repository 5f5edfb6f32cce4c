/* Explains the SIGILL that Valgrind raises for AVX-512 code. */
#pragma once

#include "objgrind/tool/valgrind.h"

/* Goes last in any block. */
void explain_undecodable(IRSB *block);
