/* Where a function's prologue leaves the registers that address its frame. */
#pragma once

#include "objgrind/binary/internal.h"
#include "objgrind/binary/operation.h"

/* By DWARF's numbers. A place whose mask is 0 is unknown. */
struct frame_registers {
    struct frame_place of[GENERAL_REGISTERS];
};

/* False if the frame cannot hold LARGE_LOCAL_BYTES. Quick: it reads no debug information. */
bool follow_large_prologue(const struct binary *binary, const struct binary_function *function,
                           struct frame_registers *registers);
