/* Each stage runs only if those before it left a gap: prices, rounding, exchanges, branching. */
#include "placement/solver/exact.h"

#include "placement/solver/branch_and_cut.h"
#include "placement/solver/exchange_search.h"
#include "placement/solver/occupancy.h"

enum {
    LUMP_OVER_MEAN = 4
};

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
        unsigned bin = best_with_room(&occupancy, i, &relaxation->regrets[i * packing->bins],
                                      relaxation->bin_of[i]);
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

static void round_relaxation(const struct packing *packing, const struct relaxation *relaxation,
                             struct solution *solution)
{
    AUTO_FREE struct ranked_item *order = xcalloc(packing->items.count, sizeof(*order));
    for (size_t i = 0; i < packing->items.count; i++)
        order[i] = (struct ranked_item){urgency(packing, relaxation, i), i};
    round_in_order(packing, relaxation, order, solution);
    if (solution->cost <= solution->bound * (1 + SETTLING_GAP))
        return;
    /* Where space is tight, the large must go first. */
    for (size_t i = 0; i < packing->items.count; i++) {
        if (isfinite(order[i].rank))
            order[i].rank = packing->items.items[order[i].item].pages;
    }
    round_in_order(packing, relaxation, order, solution);
}

/* False if space has a price at more than one moment. */
static bool find_search_start(const struct relaxation *relaxation, struct search_start *start)
{
    *start = (struct search_start){.bin_of = relaxation->bin_of};
    bool priced = false;
    vector_for_each (limit, &relaxation->limits) {
        if (limit->price == 0)
            continue;
        if (priced && limit->moment != start->moment)
            return false;
        priced = true;
        start->moment = limit->moment;
        start->prices[limit->bin] = limit->price;
    }
    return true;
}

static bool finished(const struct effort *effort, const struct solution *solution)
{
    return solution_proved(solution) ||
           seconds_now() > effort_deadline(effort, solution->cost, solution->bound);
}

/* Prices take at most half the time, and at first only as long as a user who would settle waits. */
static void price_and_round(const struct packing *packing, const struct effort *effort,
                            struct relaxation *relaxation, struct solution *solution)
{
    struct effort half = effort_part(effort, 0.5);
    double deadlines[] = {fmax(half.settle_after, seconds_now() + 0.2), half.deadline};
    for (unsigned attempt = 0; attempt < ARRAY_SIZE(deadlines); attempt++) {
        relaxation_deinit(relaxation);
        relaxation_solve(relaxation, packing, deadlines[attempt]);
        bool converged = seconds_now() < deadlines[attempt];
        solution_raise_bound(solution, relaxation->bound);
        round_relaxation(packing, relaxation, solution);
        if (converged || seconds_now() > effort_deadline(&half, solution->cost, solution->bound))
            return;
    }
}

static bool is_lumpy(const struct packing *packing)
{
    double total = 0, largest = 0;
    vector_for_each (item, &packing->items) {
        total += item->pages;
        largest = max(largest, item->pages);
    }
    return largest > LUMP_OVER_MEAN * total / packing->items.count;
}

static struct effort brief_turn(const struct effort *effort, double seconds)
{
    struct effort turn = effort_part(effort, 0.7);
    turn.deadline = fmin(turn.deadline, seconds_now() + seconds);
    return turn;
}

/*
 * Exchanges are quick among items of like size, and branching where a few large ones decide.
 * Measured on 1,000 items, each proves in 0.4 s what the other does not in 5.
 */
static void search_one_moment(const struct packing *packing, const struct relaxation *relaxation,
                              const struct search_start *start, const struct effort *effort,
                              struct solution *solution)
{
    if (!solution_proved(solution) && is_lumpy(packing)) {
        struct effort turn = brief_turn(effort, 0.05);
        exchange_search(packing, start, &turn, solution);
        turn = brief_turn(effort, 1);
        if (!finished(effort, solution))
            branch_and_cut(packing, relaxation, &turn, solution);
    }
    struct effort most = effort_part(effort, 0.8);
    if (!solution_proved(solution))
        exchange_search(packing, start, &most, solution);
}

static bool too_large(const struct packing *packing)
{
    int64_t room = 0;
    for (unsigned bin = 0; bin < packing->bins; bin++)
        room += packing->capacity[bin];
    return packing_peak(packing) > room;
}

void solve_exactly(const struct packing *packing, const struct effort *effort,
                   struct solution *solution)
{
    if (!packing->items.count)
        solution->cost = 0;
    if (too_large(packing))
        solution_raise_bound(solution, INFINITY);
    if (solution_proved(solution))
        return;
    CLEANUP(relaxation_deinit) struct relaxation relaxation = {0};
    price_and_round(packing, effort, &relaxation, solution);
    struct search_start start;
    if (packing->bins > 1 && packing->bins <= MAX_SEARCH_BINS &&
        find_search_start(&relaxation, &start))
        search_one_moment(packing, &relaxation, &start, effort, solution);
    if (!finished(effort, solution))
        branch_and_cut(packing, &relaxation, effort, solution);
}
