#include "analyzers/validate/statistics.h"

#include <math.h>

#include "objgrind/base/memory.h"

struct interval share_interval(uint64_t count, uint64_t total)
{
    const double z = 1.959964, n = (double)total, share = (double)count / n;
    double middle = share + z * z / (2 * n), scale = 1 + z * z / n;
    double reach = z * sqrt(share * (1 - share) / n + z * z / (4 * n * n));
    return (struct interval){count ? (middle - reach) / scale : 0,
                             fmin((middle + reach) / scale, 1)};
}

static int by_value(const void *left, const void *right, void *values)
{
    return compare_values(((double *)values)[*(const size_t *)left],
                          ((double *)values)[*(const size_t *)right]);
}

/* Less their mean. Free them. */
static double *centred_ranks(const double *values, size_t count)
{
    AUTO_FREE size_t *order = xcalloc(count + 1, sizeof(*order));
    double *ranks = xcalloc(count + 1, sizeof(*ranks));
    for (size_t i = 0; i < count; i++)
        order[i] = i;
    qsort_r(order, count, sizeof(*order), by_value, (void *)values);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && values[order[end]] == values[order[first]])
            end++;
        for (size_t i = first; i < end; i++)
            ranks[order[i]] = ((double)(first + end) - (double)count) / 2;
    }
    return ranks;
}

double rank_correlation(const double *first, const double *second, size_t count)
{
    AUTO_FREE double *a = centred_ranks(first, count);
    AUTO_FREE double *b = centred_ranks(second, count);
    double product = 0, a_squares = 0, b_squares = 0;
    for (size_t i = 0; i < count; i++) {
        product += a[i] * b[i];
        a_squares += a[i] * a[i];
        b_squares += b[i] * b[i];
    }
    return a_squares && b_squares ? product / sqrt(a_squares * b_squares) : NAN;
}
