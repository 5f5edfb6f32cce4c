/*
 * Dynamic programming for the limits of a single moment, outwards from the relaxation's answer.
 * With two bins it is the expanding-core method for a 0/1 knapsack.
 */
#pragma once

#include "placement/solver/packing.h"

enum {
    MAX_SEARCH_BINS = 5
};

struct search_start {
    uint32_t moment;
    double prices[MAX_BINS]; /* Of a page in each bin, at that moment */
    const uint8_t *bin_of;   /* For each item a bin where cost and rent together are least */
};

/* Improves the solution and its bound. With more than two bins a proof is likely, not certain. */
void exchange_search(const struct packing *packing, const struct search_start *start,
                     const struct effort *effort, struct solution *solution);
