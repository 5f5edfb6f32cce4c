#pragma once

#include <stddef.h>
#include <stdint.h>

struct interval {
    double low, high;
};

/* Wilson's 95% interval for a share of `total` samples, of which there is at least one. */
struct interval share_interval(uint64_t count, uint64_t total);

/* Spearman's coefficient, with tied values at their mean rank. NaN if either side never varies. */
double rank_correlation(const double *first, const double *second, size_t count);
