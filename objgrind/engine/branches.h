/* Follows the flow of control, for --branch-sim=yes and --collect-jumps=yes. */
#pragma once

#include "objgrind/engine/collector.h"

extern const struct collector branch_collector;

/* Lists every basic block of the user's own modules, from the costs and jumps in the profile. */
void export_blocks(struct catalogue *catalogue);
