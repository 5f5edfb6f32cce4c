/* Brings the guest state up to date when our code faults, before Valgrind looks at it. */
#pragma once

#include "objgrind/tool/valgrind.h"

/* A fault from `code` on is that of the guest's `instruction`. Calls come in the code's order. */
void faults_note_instruction(const UChar *code, Addr instruction);
void faults_clear(void);
