/* What the text of an allocating statement says, for variables that the compiler has dissolved. */
#pragma once

#include "objgrind/binary/expression.h"
#include "objgrind/binary/locations.h"

/*
 * Finds the left side of the assignment at `position`, the container whose method it calls, or the
 * item of a Fortran ALLOCATE that follows `earlier_calls` others. Names are looked up among the
 * locals of `level`, then the members of `this`, then the unit's variables.
 */
bool statement_target(struct binary *binary, const struct frame_variables *locals, uint32_t level,
                      struct binary_position position, unsigned earlier_calls,
                      struct expression *target);

/* Whether the line at `position` has this word. */
bool line_mentions(struct binary *binary, struct binary_position position, const char *word);
