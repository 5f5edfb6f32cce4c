/*
 * Peña and Balaji's method: fill the memories fastest first, each by an exact 0/1 knapsack whose
 * values are load misses. It neither prices stores nor reuses freed space.
 */
#pragma once

#include "placement/solver/problem.h"

/*
 * Offers its assignment to the solution, if it finds one. `inverted` values an object at one over
 * its misses. Returns false if time ran out before every knapsack was proved.
 */
bool solve_greedily(const struct problem *problem, const struct packing_model *model, bool inverted,
                    const struct effort *effort, struct solution *solution);

/* Where objects go that gain nothing anywhere: the default memory, then the slowest first. */
static inline unsigned nth_spare_memory(const struct memories *memories, unsigned n)
{
    unsigned slowest_first = memories->count - n;
    return n ? slowest_first - (slowest_first <= memories->default_memory)
             : memories->default_memory;
}
