/* A bound that, unlike the prices', knows that items do not divide. */
#pragma once

#include "placement/solver/exchange_search.h"

/* Raises the solution's bound, if the effort suffices. */
void raise_nested_bound(const struct packing *packing, const struct search_start *start,
                        const struct effort *effort, struct solution *solution);
