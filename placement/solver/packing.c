#include "placement/solver/packing.h"

/* Prices are floating point, so costs that agree to eleven digits count as equal. */
#define COST_PRECISION 1e-11

void packing_add(struct packing *packing, struct item item, const double *costs)
{
    vector_push(&packing->items, item);
    for (unsigned bin = 0; bin < packing->bins; bin++)
        vector_push(&packing->costs, item.pages <= packing->capacity[bin] ? costs[bin] : INFINITY);
}

void packing_peaks(const struct packing *packing, const uint8_t *bin_of, int64_t *peaks)
{
    AUTO_FREE int64_t(*change)[MAX_BINS] = xcalloc(packing->moments + 1, sizeof(*change));
    for (size_t i = 0; i < packing->items.count; i++) {
        const struct item *item = &packing->items.items[i];
        change[item->first][bin_of[i]] += item->pages;
        change[item->last + 1][bin_of[i]] -= item->pages;
    }
    for (unsigned bin = 0; bin < packing->bins; bin++) {
        int64_t held = peaks[bin] = 0;
        for (uint32_t moment = 0; moment < packing->moments; moment++) {
            held += change[moment][bin];
            peaks[bin] = max(peaks[bin], held);
        }
    }
}

int64_t packing_peak(const struct packing *packing)
{
    AUTO_FREE uint8_t *all_in_first = xcalloc(packing->items.count + 1, 1);
    int64_t peaks[MAX_BINS];
    packing_peaks(packing, all_in_first, peaks);
    return peaks[0];
}

static bool packing_fits(const struct packing *packing, const uint8_t *bin_of)
{
    int64_t peaks[MAX_BINS];
    packing_peaks(packing, bin_of, peaks);
    for (unsigned bin = 0; bin < packing->bins; bin++) {
        if (peaks[bin] > packing->capacity[bin])
            return false;
    }
    return true;
}

void packing_deinit(struct packing *packing)
{
    vector_free(&packing->items);
    vector_free(&packing->costs);
}

static int by_falling_key(const void *a, const void *b, void *keys)
{
    const double *key = keys;
    return compare_values(key[*(const uint8_t *)b], key[*(const uint8_t *)a]);
}

void order_by_falling(uint8_t *order, unsigned count, const double *keys)
{
    for (unsigned i = 0; i < count; i++)
        order[i] = i;
    qsort_r(order, count, 1, by_falling_key, (void *)keys);
}

void solution_init(struct solution *solution, const struct packing *packing)
{
    uint64_t step = 0;
    double bound = 0;
    for (size_t i = 0; i < packing->items.count; i++) {
        const double *costs = packing_costs(packing, i);
        double least = INFINITY;
        for (unsigned bin = 0; bin < packing->bins; bin++)
            least = min(least, costs[bin]);
        for (unsigned bin = 0; bin < packing->bins && step != 1; bin++) {
            if (isfinite(costs[bin]))
                step = greatest_common_divisor(costs[bin] - least, step);
        }
        bound += least;
    }
    *solution =
        (struct solution){xcalloc(packing->items.count + 1, 1), INFINITY, bound, max(step, 1)};
}

void solution_offer(struct solution *solution, const struct packing *packing, const uint8_t *bin_of)
{
    long double cost = 0;
    for (size_t i = 0; i < packing->items.count; i++)
        cost += packing_costs(packing, i)[bin_of[i]];
    if (cost >= solution->cost || !packing_fits(packing, bin_of))
        return;
    memcpy(solution->bin_of, bin_of, packing->items.count);
    solution->cost = cost;
    solution_raise_bound(solution, solution->bound);
}

double solution_cutoff(const struct solution *solution, double cost)
{
    double noise = cost * COST_PRECISION;
    return isfinite(cost) ? cost - fmax(0.99 * solution->step - noise, noise) : INFINITY;
}

void solution_raise_bound(struct solution *solution, double bound)
{
    solution->bound = fmax(solution->bound, bound);
    if (solution->bound > solution_cutoff(solution, solution->cost))
        solution->bound = solution->cost;
}

bool solution_proved(const struct solution *solution)
{
    return solution->bound >= solution->cost;
}

void solution_deinit(struct solution *solution)
{
    free(take(solution->bin_of));
}

double effort_deadline(const struct effort *effort, double cost, double bound)
{
    bool close = isfinite(cost) && cost - bound <= SETTLING_GAP * bound;
    return close ? fmin(effort->settle_after, effort->deadline) : effort->deadline;
}

struct effort effort_part(const struct effort *effort, double share)
{
    double now = seconds_now();
    return (struct effort){now + share * (effort->deadline - now),
                           now + share * (effort->settle_after - now)};
}

bool solution_finished(const struct solution *solution, const struct effort *effort)
{
    return solution_proved(solution) ||
           seconds_now() > effort_deadline(effort, solution->cost, solution->bound);
}
