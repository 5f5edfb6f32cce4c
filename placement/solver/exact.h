/* The cheapest assignment of a packing, with a proved bound. */
#pragma once

#include "placement/solver/packing.h"

/* Improves an initialised solution, which may already hold an assignment. */
void solve_exactly(const struct packing *packing, const struct effort *effort,
                   struct solution *solution);
