/* Each stage runs only if those before it left a gap: prices, rounding, exchanges, branching. */
#include "placement/solver/exact.h"

#include "placement/solver/branch_and_cut.h"
#include "placement/solver/exchange_search.h"
#include "placement/solver/nested_bound.h"
#include "placement/solver/rounding.h"

enum {
    LUMP_OVER_MEAN = 4
};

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

/* Prices take at most 70% of the time, and less if those so far are good enough to settle on. */
static void price_and_round(const struct packing *packing, const struct effort *effort,
                            struct relaxation *relaxation, struct solution *solution)
{
    struct effort share = effort_part(effort, 0.7);
    double promising_gap = SETTLING_GAP / 2;
    for (bool more = true; more;) {
        more = relaxation_improve(relaxation, share.deadline) && seconds_now() < share.deadline;
        solution_raise_bound(solution, relaxation->bound);
        double gap = fabs(relaxation->ceiling - relaxation->bound);
        if (more && (seconds_now() < share.settle_after || gap > promising_gap * relaxation->bound))
            continue;
        round_relaxation(packing, relaxation, solution);
        more &= seconds_now() < effort_deadline(&share, solution->cost, solution->bound);
        promising_gap /= 4;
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

/* Exchanges are quick among items of like size, and branching where a few large ones decide. */
static void search_one_moment(const struct packing *packing, const struct relaxation *relaxation,
                              const struct search_start *start, const struct effort *effort,
                              struct solution *solution)
{
    if (solution_proved(solution))
        return;
    struct effort turn = brief_turn(effort, 0.05);
    exchange_search(packing, start, &turn, solution);
    turn = brief_turn(effort, 1);
    if (packing->bins > 2 && !solution_finished(solution, effort))
        raise_nested_bound(packing, start, &turn, solution);
    if (is_lumpy(packing) && !solution_finished(solution, effort))
        branch_and_cut(packing, relaxation, &turn, solution);
    struct effort most = effort_part(effort, 0.8);
    if (!solution_finished(solution, effort))
        exchange_search(packing, start, &most, solution);
}

/* What branching does not prove at once, it seldom improves; so the plan is polished first. */
static void search_many_moments(const struct packing *packing, const struct relaxation *relaxation,
                                const struct effort *effort, struct solution *solution)
{
    struct effort turn = brief_turn(effort, 0.3);
    if (!solution_finished(solution, effort))
        branch_and_cut(packing, relaxation, &turn, solution);
    turn = effort_part(effort, 0.7);
    polish(packing, relaxation, &turn, solution);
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
    CLEANUP(relaxation_deinit) struct relaxation relaxation;
    relaxation_init(&relaxation, packing);
    price_and_round(packing, effort, &relaxation, solution);
    struct search_start start;
    if (packing->bins > 1 && packing->bins <= MAX_SEARCH_BINS &&
        find_search_start(&relaxation, &start))
        search_one_moment(packing, &relaxation, &start, effort, solution);
    else
        search_many_moments(packing, &relaxation, effort, solution);
    if (!solution_finished(solution, effort))
        branch_and_cut(packing, &relaxation, effort, solution);
}
