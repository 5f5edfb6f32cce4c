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
    uint8_t *bin_of; /* A bin of no regret for each item. In the end they nearly fit */
    /* The latest round's divided assignment: its cost, and its rounding, which nearly fits. */
    double ceiling;
    uint8_t *latest;
    struct refinement *refinement;
};

/* Every item must be allowed in some bin. */
void relaxation_init(struct relaxation *relaxation, const struct packing *packing);
/* One round. False when the prices are final or the time is up. */
bool relaxation_improve(struct relaxation *relaxation, double deadline);
void relaxation_deinit(struct relaxation *relaxation);
