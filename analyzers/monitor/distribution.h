/*
 * What a frame keeps of a series of whole numbers. All of it is integer sums and extremes, so
 * frames merge exactly and in any order. A value's weight is 1, or the time for which it held.
 */
#pragma once

#include "analyzers/monitor/message.h"

enum {
    /* Values below 32 have a bucket each; above, each power of two has 16. */
    BUCKET_BITS = 4,
    LAST_BUCKET = 960
};
/* The sum of squares stays here once it has overflowed. */
#define SQUARES_OVERFLOW ((__int128)(~(unsigned __int128)0 >> 1))

struct moments {
    uint64_t weight;
    __int128 sum, squares;
    int64_t lowest, highest, highest_at;
};

/* A zeroed one is empty. */
struct distribution {
    struct moments moments;
    int first_bucket;
    VECTOR(uint64_t) buckets;
};

/* A negative value's bucket is the negative of its magnitude's. */
static inline int bucket_of(int64_t value)
{
    uint64_t size = value < 0 ? -(uint64_t)value : (uint64_t)value;
    int shift = 63 - BUCKET_BITS - __builtin_clzll(size | 1 << BUCKET_BITS);
    int bucket = (shift << BUCKET_BITS) + (int)(size >> shift);
    return value < 0 ? -bucket : bucket;
}

void distribution_cover(struct distribution *distribution, int bucket);

static inline uint64_t *distribution_bucket(struct distribution *distribution, int bucket)
{
    if (unlikely((size_t)(bucket - distribution->first_bucket) >= distribution->buckets.count))
        distribution_cover(distribution, bucket);
    return &distribution->buckets.items[bucket - distribution->first_bucket];
}

ALWAYS_INLINE void moments_merge(struct moments *into, const struct moments *from)
{
    if (!from->weight)
        return;
    if (unlikely(!into->weight || from->lowest < into->lowest))
        into->lowest = from->lowest;
    if (unlikely(!into->weight || from->highest > into->highest ||
                 (from->highest == into->highest && from->highest_at < into->highest_at))) {
        into->highest = from->highest;
        into->highest_at = from->highest_at;
    }
    into->weight += from->weight;
    into->sum = (unsigned __int128)into->sum + (unsigned __int128)from->sum;
    if (unlikely(__builtin_add_overflow(into->squares, from->squares, &into->squares)))
        into->squares = SQUARES_OVERFLOW;
}

ALWAYS_INLINE void distribution_add(struct distribution *distribution, int64_t value,
                                    uint64_t weight, int64_t time)
{
    struct moments added = {weight, (__int128)value * weight, 0, value, value, time};
    if (unlikely(__builtin_mul_overflow((__int128)value * value, weight, &added.squares)))
        added.squares = SQUARES_OVERFLOW;
    moments_merge(&distribution->moments, &added);
    *distribution_bucket(distribution, bucket_of(value)) += weight;
}

void distribution_merge(struct distribution *into, const struct distribution *from);
void distribution_clear(struct distribution *distribution);
void distribution_deinit(struct distribution *distribution);

/* As the last fields of a line. */
void distribution_write(const struct distribution *distribution, byte_buffer *line);
void distribution_read(struct distribution *empty, struct fields *fields);

/* These are NAN where there is no answer. */
double moments_mean(const struct moments *moments);
double moments_deviation(const struct moments *moments);
/* The least value with `share` of the weight at or below it, to within a 32nd. */
double distribution_quantile(const struct distribution *distribution, double share);
/* The weight in buckets that lie wholly more than `deviations` from the mean. */
uint64_t distribution_outliers(const struct distribution *distribution, double deviations);

/* The values that the bucket at `position` of `buckets` may hold. */
void distribution_bounds(const struct distribution *distribution, size_t position, double *low,
                         double *high);
