/*
 * An item pays its least cost, and a toll for each boundary between bins that it lies beyond.
 * Pool the bins before a boundary, and the tolls that can be spared there are one knapsack.
 */
#include "placement/solver/nested_bound.h"

#include "placement/solver/knapsack.h"

static double least_cost(const double *costs, const uint8_t *bin_at, unsigned first, unsigned end)
{
    double least = INFINITY;
    for (unsigned rank = first; rank < end; rank++)
        least = min(least, costs[bin_at[rank]]);
    return least;
}

/* The least that is paid at the boundary after `pooled` bins, or NAN if time ran out. */
static long double least_tolls(const struct packing *packing, uint32_t moment,
                               const uint8_t *bin_at, unsigned pooled, const struct effort *effort)
{
    int64_t room = 0;
    for (unsigned rank = 0; rank < pooled; rank++)
        room += packing->capacity[bin_at[rank]];
    long double paid = 0;
    AUTO_VECTOR(struct knapsack_item, hopefuls);
    for (size_t i = 0; i < packing->items.count; i++) {
        const struct item *item = &packing->items.items[i];
        const double *costs = packing_costs(packing, i);
        double beyond = least_cost(costs, bin_at, pooled, packing->bins);
        double toll = beyond - least_cost(costs, bin_at, pooled - 1, packing->bins);
        if (!item_alive(item, moment) || toll == 0)
            continue;
        if (isinf(beyond))
            room -= item->pages;
        else if (isinf(least_cost(costs, bin_at, 0, pooled)))
            paid += toll;
        else
            vector_push(&hopefuls, (struct knapsack_item){item->pages, toll, i, false});
    }
    if (room < 0 || !knapsack_solve(hopefuls.items, hopefuls.count, room, effort))
        return NAN;
    vector_for_each (item, &hopefuls)
        paid += item->chosen ? 0 : item->value;
    return paid;
}

void raise_nested_bound(const struct packing *packing, const struct search_start *start,
                        const struct effort *effort, struct solution *solution)
{
    uint8_t bin_at[MAX_BINS];
    order_by_falling(bin_at, packing->bins, start->prices);
    long double bound = 0;
    for (size_t i = 0; i < packing->items.count; i++)
        bound += least_cost(packing_costs(packing, i), bin_at, 0, packing->bins);
    for (unsigned pooled = 1; pooled < packing->bins && !isnan(bound); pooled++)
        bound += least_tolls(packing, start->moment, bin_at, pooled, effort);
    if (!isnan(bound))
        solution_raise_bound(solution, bound);
}
