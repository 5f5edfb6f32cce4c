/*
 * Order the bins by falling price. Boundary k parts the first k + 1 from the rest, and its slack
 * is their free space. An assignment fits if no slack is negative or less than the one before.
 * It costs the bound, plus the regret of each move away from the start, plus each boundary's
 * slack times the fall in price across it.
 *
 * Boundaries are settled one at a time, steepest first, which keeps their choices from
 * multiplying as they do in branch and bound. A pass keeps only its most promising states, and
 * passes widen until one has dropped nothing.
 *
 * A state does not know which items it has moved, so it may move one twice. If such a state would
 * have won, the item is watched from then on and the pass is repeated.
 */
#include "placement/solver/exchange_search.h"

#include "placement/solver/moves.h"

enum {
    BOUNDARIES = MAX_SEARCH_BINS - 1,
    FIRST_WIDTH = 128,
    LAST_WIDTH = 1 << 19,
    MAX_TRAIL = 1 << 24,
    RANK_SAMPLES = 63,
    MAX_WATCHED = 64,
};

struct state {
    int64_t slack[BOUNDARIES];
    uint64_t moved; /* A bit for each watched item */
    double spent;   /* Regrets, and the slack of settled boundaries */
    float promise;
    uint32_t trail;
};

struct trail_step {
    uint32_t previous, item;
    uint8_t bin;
};

typedef VECTOR(struct state) state_vector;

struct search {
    const struct packing *packing;
    const struct search_start *start;
    const struct effort *effort;
    struct solution *solution;
    unsigned boundaries;
    uint8_t bin_at[MAX_SEARCH_BINS], rank_of[MAX_SEARCH_BINS], order[BOUNDARIES];
    double fall[BOUNDARIES];
    struct state origin;
    int64_t total_slack;
    bool slack_never_hurts; /* Two bins, of which the second could hold everything */
    /* Those that fill and those that free each boundary, cheapest first. */
    struct move_list fills[BOUNDARIES], frees[BOUNDARIES];
    uint32_t watched[MAX_WATCHED];
    unsigned watched_count;

    /* The costs below are measured from `base`. */
    double base, best, cutoff, least_flawed;
    uint32_t best_trail, flawed_trail;

    size_t width;
    bool dropped, out_of_time;
    unsigned settled, open; /* A bit for each boundary; the one in hand */
    double least_spent;
    state_vector states, merged;
    VECTOR(struct trail_step) trail;
};

static void search_deinit(struct search *search)
{
    for (unsigned k = 0; k < BOUNDARIES; k++) {
        move_list_deinit(&search->fills[k]);
        move_list_deinit(&search->frees[k]);
    }
    vector_free(&search->states);
    vector_free(&search->merged);
    vector_free(&search->trail);
}

static void rank_bins(struct search *search)
{
    const double *prices = search->start->prices;
    order_by_falling(search->bin_at, search->packing->bins, prices);
    for (unsigned rank = 0; rank < search->packing->bins; rank++)
        search->rank_of[search->bin_at[rank]] = rank;
    for (unsigned k = 0; k < search->boundaries; k++)
        search->fall[k] = prices[search->bin_at[k]] - prices[search->bin_at[k + 1]];
    order_by_falling(search->order, search->boundaries, search->fall);
}

static void measure_start(struct search *search)
{
    const struct packing *packing = search->packing;
    int64_t held[MAX_SEARCH_BINS] = {0};
    long double base = 0;
    for (size_t i = 0; i < packing->items.count; i++) {
        unsigned bin = search->start->bin_of[i];
        base += packing_costs(packing, i)[bin];
        if (item_alive(&packing->items.items[i], search->start->moment))
            held[bin] += packing->items.items[i].pages;
    }
    for (unsigned rank = 0; rank < packing->bins; rank++) {
        search->total_slack += packing->capacity[search->bin_at[rank]] - held[search->bin_at[rank]];
        if (rank < search->boundaries) {
            search->origin.slack[rank] = search->total_slack;
            base -= (long double)search->fall[rank] * search->total_slack;
        }
    }
    search->origin.trail = NO_INDEX;
    search->base = base;
    search->slack_never_hurts =
        packing->bins == 2 && held[0] + held[1] <= packing->capacity[search->bin_at[1]];
}

static void set_best(struct search *search, double best)
{
    search->best = best;
    search->cutoff = solution_cutoff(search->solution, search->base + best) - search->base;
}

static bool crosses(const struct move *move, unsigned boundary)
{
    return (move->from <= boundary) != (move->to <= boundary);
}

/* A move belongs to the first boundary to be settled among those that it crosses. */
static void file_move(struct search *search, struct move move)
{
    const uint8_t *boundary = search->order;
    while (!crosses(&move, *boundary))
        boundary++;
    struct move_list *list = &(move.to < move.from ? search->fills : search->frees)[*boundary];
    vector_push(&list->moves, move);
}

static void list_moves(struct search *search)
{
    const struct packing *packing = search->packing;
    const double *prices = search->start->prices;
    for (size_t i = 0; i < packing->items.count; i++) {
        const struct item *item = &packing->items.items[i];
        const double *costs = packing_costs(packing, i);
        unsigned from = search->start->bin_of[i];
        for (unsigned to = 0; to < packing->bins && item_alive(item, search->start->moment); to++) {
            double regret = costs[to] - costs[from] + (prices[to] - prices[from]) * item->pages;
            if (to != from && regret < search->cutoff)
                file_move(search, (struct move){regret, fmax(regret, 0) / item->pages, item->pages,
                                                i, search->rank_of[from], search->rank_of[to]});
        }
    }
    for (unsigned k = 0; k < search->boundaries; k++) {
        move_list_sort(&search->fills[k]);
        move_list_sort(&search->frees[k]);
    }
}

/* The least that the open boundary will yet add to the state's cost. */
static double still_to_spend(const struct search *search, const struct state *state)
{
    int64_t low = 0, high = search->total_slack, slack = state->slack[search->open];
    for (unsigned rest = search->settled; rest; rest &= rest - 1) {
        unsigned k = __builtin_ctz(rest);
        if (k < search->open)
            low = max(low, state->slack[k]);
        else
            high = min(high, state->slack[k]);
    }
    double fall = search->fall[search->open];
    if (slack < low)
        return fall * low + move_list_price(&search->frees[search->open], low - slack);
    const struct move_list *fills = &search->fills[search->open];
    double worth_filling = min(slack - low, move_list_cheap_pages_left(fills));
    double filled = max(worth_filling, max(slack - high, 0));
    return fall * (slack - filled) + move_list_price(fills, filled);
}

/* The state's cost if nothing more moves; INFINITY if it does not fit. */
static double cost_as_it_stands(const struct search *search, const struct state *state)
{
    double cost = state->spent;
    int64_t before = 0;
    for (unsigned k = 0; k < search->boundaries; before = state->slack[k++]) {
        if (state->slack[k] < before)
            return INFINITY;
        if (!(search->settled >> k & 1))
            cost += search->fall[k] * state->slack[k];
    }
    return before <= search->total_slack ? cost : INFINITY;
}

static uint64_t watch_bit(const struct search *search, uint32_t item)
{
    for (unsigned i = 0; i < search->watched_count; i++) {
        if (search->watched[i] == item)
            return 1ULL << i;
    }
    return 0;
}

/* The next step, from `trail` back, whose item an earlier step has moved too; or NO_INDEX. */
static uint32_t find_repeat(const struct search *search, uint32_t trail)
{
    const struct trail_step *steps = search->trail.items;
    for (uint32_t a = trail; a != NO_INDEX && search->boundaries > 1; a = steps[a].previous) {
        for (uint32_t b = steps[a].previous; b != NO_INDEX; b = steps[b].previous) {
            if (steps[a].item == steps[b].item)
                return a;
        }
    }
    return NO_INDEX;
}

/* False if no flawed state beat the best, or no more can be watched. */
static bool watch_repeated_items(struct search *search)
{
    unsigned before = search->watched_count;
    uint32_t at = search->least_flawed < search->cutoff ? search->flawed_trail : NO_INDEX;
    while ((at = find_repeat(search, at)) != NO_INDEX && search->watched_count < MAX_WATCHED) {
        const struct trail_step *step = &search->trail.items[at];
        if (!watch_bit(search, step->item))
            search->watched[search->watched_count++] = step->item;
        at = step->previous;
    }
    return search->watched_count > before;
}

static void consider(struct search *search, const struct state *state)
{
    double cost = cost_as_it_stands(search, state);
    if (cost >= search->cutoff)
        return;
    if (find_repeat(search, state->trail) != NO_INDEX) {
        if (cost < search->least_flawed) {
            search->least_flawed = cost;
            search->flawed_trail = state->trail;
        }
        return;
    }
    set_best(search, cost);
    search->best_trail = state->trail;
}

/* Appends the state to `merged` if it may still win. `move` is what made it, if it is new. */
static void admit(struct search *search, struct state state, const struct move *move)
{
    double bound = state.spent + still_to_spend(search, &state);
    if (bound >= search->cutoff)
        return;
    if (search->slack_never_hurts && search->merged.count) {
        const struct state *roomier = vector_last(&search->merged);
        if (roomier->spent + search->fall[0] * (roomier->slack[0] - state.slack[0]) <= state.spent)
            return;
    }
    if (move) {
        struct trail_step step = {state.trail, move->item, search->bin_at[move->to]};
        state.trail = vector_push(&search->trail, step);
        consider(search, &state);
    }
    /* Among equal bounds, prefer the state that is nearest to an exact fill. */
    state.promise =
        bound + 1e-9 * (1 + search->fall[search->open]) * llabs(state.slack[search->open]);
    search->least_spent = min(search->least_spent, state.spent);
    vector_push(&search->merged, state);
}

static int roomier_first(const struct state *a, const struct state *b)
{
    for (unsigned k = 0; k < BOUNDARIES; k++) {
        if (a->slack[k] != b->slack[k])
            return a->slack[k] > b->slack[k] ? -1 : 1;
    }
    return compare_values(a->moved, b->moved);
}

static int by_value(const void *a, const void *b)
{
    return compare_values(*(const float *)a, *(const float *)b);
}

/* Makes `merged` the current states, less the worse half if they are too many. */
static void adopt_merged(struct search *search)
{
    state_vector states = search->merged;
    search->merged = search->states;
    search->merged.count = 0;
    if (states.count > search->width) {
        float samples[RANK_SAMPLES];
        for (size_t i = 0; i < RANK_SAMPLES; i++)
            samples[i] = states.items[i * states.count / RANK_SAMPLES].promise;
        qsort(samples, RANK_SAMPLES, sizeof(float), by_value);
        size_t kept = 0;
        vector_for_each (state, &states) {
            if (state->promise <= samples[RANK_SAMPLES / 2] && kept < search->width)
                states.items[kept++] = *state;
        }
        states.count = kept;
        search->dropped = true;
    }
    search->states = states;
}

/* Merges the states with their copies that make the move. Both are in order of slack. */
static void try_move(struct search *search, const struct move *move)
{
    uint64_t bit = watch_bit(search, move->item);
    int64_t shift[BOUNDARIES];
    for (unsigned k = 0; k < BOUNDARIES; k++)
        shift[k] = crosses(move, k) * (move->to < move->from ? -move->pages : move->pages);
    const struct state *still = search->states.items, *end = still + search->states.count;
    search->least_spent = INFINITY;
    vector_for_each (source, &search->states) {
        struct state moved = *source;
        moved.spent += move->regret;
        if (moved.spent >= search->cutoff || (moved.moved & bit))
            continue;
        moved.moved |= bit;
        for (unsigned k = 0; k < BOUNDARIES; k++)
            moved.slack[k] += shift[k];
        int order = 1;
        while (still < end && (order = roomier_first(still, &moved)) < 0)
            admit(search, *still++, NULL);
        if (order == 0 && still->spent <= moved.spent)
            continue;
        still += order == 0;
        admit(search, moved, move);
    }
    while (still < end)
        admit(search, *still++, NULL);
    adopt_merged(search);
}

static void close_boundary(struct search *search)
{
    search->fills[search->open].next = search->fills[search->open].moves.count;
    search->frees[search->open].next = search->frees[search->open].moves.count;
    size_t kept = 0;
    vector_for_each (state, &search->states) {
        state->spent += still_to_spend(search, state);
        if (state->spent < search->cutoff)
            search->states.items[kept++] = *state;
    }
    search->states.count = kept;
    search->settled |= 1U << search->open;
}

static bool must_stop(struct search *search)
{
    double deadline = effort_deadline(search->effort, search->base + search->best, search->base);
    search->out_of_time |= search->trail.count > MAX_TRAIL || seconds_now() > deadline;
    return search->out_of_time;
}

static void settle_boundary(struct search *search, unsigned boundary)
{
    struct move_list *fills = &search->fills[boundary], *frees = &search->frees[boundary];
    move_list_rewind(fills, search->cutoff, search->fall[boundary]);
    move_list_rewind(frees, search->cutoff, 0);
    search->open = boundary;
    search->least_spent = 0;
    size_t tried = 0;
    while (search->states.count && !(move_list_done(fills) && move_list_done(frees))) {
        bool fill = move_list_done(frees) || (!move_list_done(fills) && fills->next <= frees->next);
        struct move_list *list = fill ? fills : frees;
        const struct move *move = &list->moves.items[list->next++];
        if (search->least_spent + move->regret >= search->cutoff)
            continue;
        /* The first pass always ends, so that there is an answer however little time there is. */
        if (++tried > 2 * search->width || (search->width > FIRST_WIDTH && must_stop(search))) {
            search->dropped = true;
            break;
        }
        try_move(search, move);
    }
    close_boundary(search);
}

static void offer_best(const struct search *search)
{
    size_t items = search->packing->items.count;
    AUTO_FREE uint8_t *bin_of = memcpy(xcalloc(items, 1), search->start->bin_of, items);
    for (uint32_t at = search->best_trail; at != NO_INDEX; at = search->trail.items[at].previous)
        bin_of[search->trail.items[at].item] = search->trail.items[at].bin;
    solution_offer(search->solution, search->packing, bin_of);
}

static void run_pass(struct search *search)
{
    double before = search->best;
    search->dropped = false;
    search->least_flawed = INFINITY;
    search->settled = search->trail.count = search->states.count = 0;
    vector_push(&search->states, search->origin);
    consider(search, &search->origin);
    for (unsigned k = 0; k < search->boundaries; k++)
        settle_boundary(search, search->order[k]);
    if (search->best < before)
        offer_best(search);
}

void exchange_search(const struct packing *packing, const struct search_start *start,
                     const struct effort *effort, struct solution *solution)
{
    CLEANUP(search_deinit)
    struct search search = {.packing = packing,
                            .start = start,
                            .effort = effort,
                            .solution = solution,
                            .boundaries = packing->bins - 1};
    rank_bins(&search);
    measure_start(&search);
    set_best(&search, solution->cost - search.base);
    solution_raise_bound(solution, search.base);
    list_moves(&search);
    for (search.width = FIRST_WIDTH; search.width <= LAST_WIDTH;) {
        run_pass(&search);
        if (!search.dropped)
            solution_raise_bound(solution, search.base + min(search.best, search.least_flawed));
        if (solution_proved(solution) || must_stop(&search))
            return;
        if (watch_repeated_items(&search))
            continue;
        if (!search.dropped)
            return;
        search.width *= 4;
    }
}
