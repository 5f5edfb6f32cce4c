/* The 0/1 knapsack. */
#pragma once

#include "placement/solver/packing.h"

struct knapsack_item {
    int64_t pages;
    double value; /* A positive whole number */
    uint32_t id;  /* The caller's */
    bool chosen;
};

/* Reorders the items and marks the most valuable set that fits. False if that is not proved. */
bool knapsack_solve(struct knapsack_item *items, size_t count, int64_t capacity,
                    const struct effort *effort);
