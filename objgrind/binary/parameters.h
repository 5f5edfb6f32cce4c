/* Which registers hold a function's integer parameters as it is entered. */
#pragma once

#include "objgrind/binary/binary.h"

struct binary_parameter {
    const char *name; /* NULL if the register holds no integer parameter, or that is not known */
    unsigned bytes;
};

/* `position` counts from 0 along rdi, rsi, rdx, rcx, r8 and r9. */
struct binary_parameter binary_parameter_in(struct binary *binary, uint64_t entry,
                                            unsigned position);
