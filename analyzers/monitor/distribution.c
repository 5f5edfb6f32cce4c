#include "analyzers/monitor/distribution.h"

#include <math.h>

void distribution_cover(struct distribution *distribution, int bucket)
{
    size_t count = distribution->buckets.count;
    if (!count)
        distribution->first_bucket = bucket;
    size_t below = max(distribution->first_bucket - bucket, 0);
    vector_resize(&distribution->buckets,
                  below ? count + below : (size_t)(bucket - distribution->first_bucket) + 1);
    uint64_t *weights = distribution->buckets.items;
    memmove(weights + below, weights, count * sizeof(*weights));
    memset(weights, 0, below * sizeof(*weights));
    distribution->first_bucket -= below;
}

void distribution_merge(struct distribution *into, const struct distribution *from)
{
    moments_merge(&into->moments, &from->moments);
    for (size_t i = 0; i < from->buckets.count; i++)
        *distribution_bucket(into, from->first_bucket + (int)i) += from->buckets.items[i];
}

void distribution_clear(struct distribution *distribution)
{
    distribution->moments = (struct moments){0};
    distribution->buckets.count = 0;
}

void distribution_deinit(struct distribution *distribution)
{
    vector_free(&distribution->buckets);
}

void distribution_write(const struct distribution *distribution, byte_buffer *line)
{
    const struct moments *moments = &distribution->moments;
    __int128 numbers[] = {moments->weight, moments->sum,     moments->squares,
                          moments->lowest, moments->highest, moments->highest_at};
    for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
        buffer_add_number(line, numbers[i]);
    for (size_t i = 0; i < distribution->buckets.count; i++) {
        if (distribution->buckets.items[i]) {
            buffer_add_number(line, distribution->first_bucket + (int)i);
            buffer_add_number(line, distribution->buckets.items[i]);
        }
    }
}

void distribution_read(struct distribution *empty, struct fields *fields)
{
    struct moments *moments = &empty->moments;
    moments->weight = field_count(fields);
    moments->sum = field_number(fields, -SQUARES_OVERFLOW, SQUARES_OVERFLOW);
    moments->squares = field_number(fields, 0, SQUARES_OVERFLOW);
    moments->lowest = field_number(fields, INT64_MIN, INT64_MAX);
    moments->highest = field_number(fields, moments->lowest, INT64_MAX);
    moments->highest_at = field_time(fields);
    __int128 total = 0;
    while (fields->rest && !fields->error) {
        int bucket = field_number(fields, -LAST_BUCKET, LAST_BUCKET);
        uint64_t weight = field_count(fields);
        *distribution_bucket(empty, bucket) += weight;
        total += weight;
    }
    if (!fields->error && total != moments->weight)
        fields->error = error_new("the buckets do not add up to the weight");
}

double moments_mean(const struct moments *moments)
{
    return moments->weight ? (long double)moments->sum / moments->weight : NAN;
}

double moments_deviation(const struct moments *moments)
{
    if (!moments->weight || moments->squares == SQUARES_OVERFLOW)
        return NAN;
    /* About the mean's whole part, in integers, so that large values do not cancel. */
    __int128 whole = moments->sum / moments->weight, rest = moments->sum % moments->weight;
    unsigned __int128 squares = moments->squares - whole * ((unsigned __int128)moments->sum + rest);
    long double fraction = (long double)rest / moments->weight;
    return sqrtl(fmaxl((long double)squares / moments->weight - fraction * fraction, 0));
}

void distribution_bounds(const struct distribution *distribution, size_t position, double *low,
                         double *high)
{
    int bucket = distribution->first_bucket + (int)position, size = abs(bucket);
    int shift = max((size >> BUCKET_BITS) - 1, 0);
    double near = ldexp(size - (shift << BUCKET_BITS), shift), far = near + ldexp(1, shift) - 1;
    *low = fmax(bucket < 0 ? -far : near, distribution->moments.lowest);
    *high = fmin(bucket < 0 ? -near : far, distribution->moments.highest);
}

static double middle(const struct distribution *distribution, size_t position)
{
    double low, high;
    distribution_bounds(distribution, position, &low, &high);
    return (low + high) / 2;
}

double distribution_quantile(const struct distribution *distribution, double share)
{
    uint64_t seen = 0;
    for (size_t i = 0; i < distribution->buckets.count; i++) {
        seen += distribution->buckets.items[i];
        if (seen && seen >= share * distribution->moments.weight)
            return middle(distribution, i);
    }
    return NAN;
}

uint64_t distribution_outliers(const struct distribution *distribution, double deviations)
{
    double mean = moments_mean(&distribution->moments);
    double reach = deviations * moments_deviation(&distribution->moments);
    uint64_t weight = 0;
    for (size_t i = 0; i < distribution->buckets.count; i++) {
        double low, high;
        distribution_bounds(distribution, i, &low, &high);
        if (low > mean + reach || high < mean - reach)
            weight += distribution->buckets.items[i];
    }
    return weight;
}
