#include "placement/solver/rounding.h"

#include "placement/solver/occupancy.h"

struct ranked_item {
    double rank;
    uint32_t item;
};

static int by_falling_rank(const void *a, const void *b)
{
    const struct ranked_item *left = a, *right = b;
    return compare_values(right->rank, left->rank) ?: compare_values(left->item, right->item);
}

/* The bin with room that has the least of `values`, `preferred` in a tie, or NO_INDEX. */
static unsigned best_with_room(const struct occupancy *occupancy, size_t item, const double *values,
                               unsigned preferred)
{
    unsigned best = occupancy_admits(occupancy, item, preferred) ? preferred : NO_INDEX;
    for (unsigned bin = 0; bin < occupancy->packing->bins; bin++) {
        if ((best == NO_INDEX || values[bin] < values[best]) &&
            occupancy_admits(occupancy, item, bin))
            best = bin;
    }
    return best;
}

/* Seats the items in order where the relaxation wants them, then lets them move to what is left. */
static void round_in_order(const struct packing *packing, const struct relaxation *relaxation,
                           struct ranked_item *order, struct solution *solution)
{
    size_t items = packing->items.count;
    qsort(order, items, sizeof(*order), by_falling_rank);
    AUTO_FREE uint8_t *bin_of = xcalloc(items, 1);
    CLEANUP(occupancy_deinit) struct occupancy occupancy;
    occupancy_init(&occupancy, packing);
    for (size_t position = 0; position < items; position++) {
        size_t i = order[position].item;
        unsigned bin = relaxation->latest[i];
        if (!occupancy_admits(&occupancy, i, bin))
            bin = best_with_room(&occupancy, i, &relaxation->regrets[i * packing->bins], bin);
        if (bin == NO_INDEX)
            return;
        occupancy_add(&occupancy, i, bin_of[i] = bin);
    }
    for (size_t position = 0; position < items; position++) {
        size_t i = order[position].item;
        occupancy_remove(&occupancy, i, bin_of[i]);
        bin_of[i] = best_with_room(&occupancy, i, packing_costs(packing, i), bin_of[i]);
        occupancy_add(&occupancy, i, bin_of[i]);
    }
    solution_offer(solution, packing, bin_of);
}

/* What the item would lose, for each page, in its second-best bin. */
static double urgency(const struct packing *packing, const struct relaxation *relaxation, size_t i)
{
    double least = INFINITY;
    for (unsigned bin = 0; bin < packing->bins; bin++) {
        if (bin != relaxation->bin_of[i])
            least = min(least, relaxation->regrets[i * packing->bins + bin]);
    }
    return least / packing->items.items[i].pages;
}

/* The most that is at stake for the item, for each page and moment. */
static double density(const struct packing *packing, const struct relaxation *relaxation, size_t i)
{
    const struct item *item = &packing->items.items[i];
    const double *costs = packing_costs(packing, i);
    double stake = 0;
    for (unsigned bin = 0; bin < packing->bins; bin++) {
        if (isfinite(costs[bin]))
            stake = max(stake, costs[bin] - costs[relaxation->latest[i]]);
    }
    return stake / item->pages / (item->last - item->first + 1);
}

/* Where space is tight, the large must go first. */
static double size(const struct packing *packing, const struct relaxation *relaxation, size_t i)
{
    (void)relaxation;
    return packing->items.items[i].pages;
}

void round_relaxation(const struct packing *packing, const struct relaxation *relaxation,
                      struct solution *solution)
{
    static __typeof__(urgency) *const rankings[] = {urgency, density, size};
    AUTO_FREE struct ranked_item *order = xcalloc(packing->items.count, sizeof(*order));
    for (size_t attempt = 0; attempt < ARRAY_SIZE(rankings); attempt++) {
        if (solution->cost <= solution->bound * (1 + SETTLING_GAP) && attempt)
            return;
        for (size_t i = 0; i < packing->items.count; i++) {
            bool has_no_choice = isinf(urgency(packing, relaxation, i));
            order[i] = (struct ranked_item){
                has_no_choice ? INFINITY : rankings[attempt](packing, relaxation, i), i};
        }
        round_in_order(packing, relaxation, order, solution);
    }
}
