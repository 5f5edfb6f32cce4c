/* Lets objects change their memory where the program marks a new phase. */
#pragma once

#include "placement/solver/place.h"

/* How many objects of a problem with phases may be given moves. */
size_t most_movers(const struct problem *problem);

/*
 * Fills `outcome->migrating` if such a plan, with its copying, beats the exact method's.
 * `copy_cycles` is the price of moving one page, besides the stores to its new memory.
 */
void plan_migration(const struct problem *problem, uint64_t copy_cycles,
                    const struct effort *effort, struct outcome *outcome);
