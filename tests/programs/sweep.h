/* Loops whose only memory accesses are those that their arguments state. */
#pragma once

#include <stddef.h>

#define KERNEL __attribute__((noinline)) static

/* Reads a byte of each 64, `passes` times over. A macro, so that each use is a loop of its own. */
#define SWEEP(start, bytes, passes)                                                                \
    for (size_t step_ = 0; step_ < (size_t)(bytes) / 64 * (passes); step_++)                       \
    (void)((volatile char *)(start))[step_ * 64 % (bytes)]
