/*
 * Prices for the bins' pages, from the linear program in which items may be divided. Any prices
 * prove a bound (Lagrange): let each item take the bin where cost and rent together are least,
 * and subtract the rent of all the space there is.
 */
#pragma once

#include "placement/solver/linear_program.h"

struct relaxation {
    double bound;
    VECTOR(struct limit) limits;
    /* For each item and bin: how much more than `bound` an assignment costs if it chooses so. */
    double *regrets;
    uint8_t *bin_of; /* A bin of no regret for each item. Together they nearly fit */
};

/* Every item must be allowed in some bin. Stops with weaker prices at the deadline. */
void relaxation_solve(struct relaxation *relaxation, const struct packing *packing,
                      double deadline);
void relaxation_deinit(struct relaxation *relaxation);
