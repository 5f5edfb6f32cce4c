/*
 * The simplex method is too slow for a column for each item and bin, so GLPK sees groups of items
 * that move together. Its prices show which members of a group would rather be apart; the group
 * is split, and when none splits the prices are those of the whole program.
 */
#include "placement/solver/relaxation.h"

#include <float.h>

#include "objgrind/base/index_map.h"

enum {
    MAX_ROUNDS = 300,
    NEW_LIMITS_PER_BIN = 4, /* In one round, each from its own stretch of the run */
    FEW_GROUPS = 64,
    FEW_LIMITS = 16,
};

/* With many limits the prices swing from round to round, so they are drawn to the best so far. */
#define STEADINESS 0.85

struct group {
    uint32_t allowed; /* A bit for each bin */
    uint8_t favourite;
    double pages;
    double costs[MAX_BINS], shares[MAX_BINS];
    int columns[MAX_BINS];
};

struct refinement {
    const struct packing *packing;
    VECTOR(struct group) groups;
    VECTOR(struct limit) limits;
    uint32_t *group_of;
    uint8_t *favourite; /* Each item's best bin at the latest prices */
    double *regrets;
    double overflow_price; /* Keeps the program solvable while its groups are coarse */
    double objective;
    unsigned rounds;
};

static void refinement_deinit(struct refinement *state)
{
    vector_free(&state->groups);
    vector_free(&state->limits);
    free(state->group_of);
    free(state->favourite);
    free(state->regrets);
}

static uint32_t allowed_bins(const struct packing *packing, size_t item)
{
    uint32_t allowed = 0;
    for (unsigned bin = 0; bin < packing->bins; bin++)
        allowed |= (uint32_t)(packing_costs(packing, item)[bin] < INFINITY) << bin;
    return allowed;
}

static double price_of_overflow(const struct packing *packing)
{
    double highest = 1;
    for (size_t i = 0; i < packing->items.count; i++) {
        for (unsigned bin = 0; bin < packing->bins; bin++) {
            double per_page = packing_costs(packing, i)[bin] / packing->items.items[i].pages;
            highest = isfinite(per_page) ? max(highest, per_page) : highest;
        }
    }
    return highest * packing->bins;
}

/* Items stay together if they have the same label in `group_of`, favourite and allowed bins. */
static void regroup(struct refinement *state)
{
    const struct packing *packing = state->packing;
    CLEANUP(index_map_deinit) struct index_map numbers = {0};
    state->groups.count = 0;
    for (size_t i = 0; i < packing->items.count; i++) {
        uint32_t allowed = allowed_bins(packing, i);
        uint64_t key = key_pair(state->group_of[i], allowed << 8 | state->favourite[i]);
        state->group_of[i] = index_map_intern(&numbers, key, state->groups.count);
        if (state->group_of[i] == state->groups.count)
            vector_push(&state->groups,
                        (struct group){.allowed = allowed, .favourite = state->favourite[i]});
        struct group *group = &state->groups.items[state->group_of[i]];
        group->pages += packing->items.items[i].pages;
        for (unsigned bin = 0; bin < packing->bins; bin++)
            group->costs[bin] += packing_costs(packing, i)[bin];
    }
}

/* Gives one label to all groups that lie whole in one bin. */
static void coarsen(struct refinement *state)
{
    for (size_t i = 0; i < state->packing->items.count; i++) {
        const struct group *group = &state->groups.items[state->group_of[i]];
        state->group_of[i] += MAX_BINS;
        for (unsigned bin = 0; bin < state->packing->bins; bin++) {
            if (group->shares[bin] > 1 - 1e-9)
                state->group_of[i] = bin;
        }
    }
}

static int by_moment(const void *a, const void *b)
{
    const struct limit *left = a, *right = b;
    return compare_values(left->moment, right->moment) ?: compare_values(left->bin, right->bin);
}

/* Sorts the limits. Returns, for each limit and then each group, the pages alive at the limit. */
static int64_t *weigh_groups(struct refinement *state)
{
    const struct packing *packing = state->packing;
    size_t groups = state->groups.count;
    vector_sort(&state->limits, by_moment);
    AUTO_FREE uint32_t *limits_before = xcalloc(packing->moments + 1, sizeof(*limits_before));
    vector_for_each (limit, &state->limits)
        limits_before[limit->moment + 1]++;
    for (uint32_t moment = 0; moment < packing->moments; moment++)
        limits_before[moment + 1] += limits_before[moment];
    int64_t *pages = xcalloc((state->limits.count + 1) * groups, sizeof(*pages));
    for (size_t i = 0; i < packing->items.count; i++) {
        const struct item *item = &packing->items.items[i];
        pages[limits_before[item->first] * groups + state->group_of[i]] += item->pages;
        pages[limits_before[item->last + 1] * groups + state->group_of[i]] -= item->pages;
    }
    for (size_t i = groups; i < state->limits.count * groups; i++)
        pages[i] += pages[i - groups];
    return pages;
}

static void add_limit_row(const struct refinement *state, glp_prob *program,
                          const struct limit *limit, const int64_t *pages)
{
    CLEANUP(terms_deinit) struct terms terms = {0};
    for (size_t group = 0; group < state->groups.count; group++) {
        int column = state->groups.items[group].columns[limit->bin];
        if (column && pages[group])
            terms_add(&terms, column, pages[group]);
    }
    int overflow = program_add_share(program, state->overflow_price);
    glp_set_col_bnds(program, overflow, GLP_LO, 0, 0);
    terms_add(&terms, overflow, -1);
    program_add_row(program, &terms, GLP_UP, state->packing->capacity[limit->bin]);
}

/* Sets the groups' shares and the limits' prices. */
static bool solve_groups(struct refinement *state, double deadline)
{
    CLEANUP(program_free) glp_prob *program = program_new();
    CLEANUP(terms_deinit) struct terms terms = {0};
    vector_for_each (group, &state->groups) {
        for (uint32_t rest = group->allowed; rest; rest &= rest - 1) {
            unsigned bin = __builtin_ctz(rest);
            group->columns[bin] = program_add_share(program, group->costs[bin]);
            glp_set_col_bnds(program, group->columns[bin], GLP_LO, 0, 0);
            terms_add(&terms, group->columns[bin], 1);
        }
        /* Starting from the favourites saves a pivot for each group. */
        glp_set_row_stat(program, program_add_row(program, &terms, GLP_FX, 1), GLP_NS);
        glp_set_col_stat(program, group->columns[group->favourite], GLP_BS);
    }
    AUTO_FREE int64_t *pages = weigh_groups(state);
    for (size_t i = 0; i < state->limits.count; i++)
        add_limit_row(state, program, &state->limits.items[i], pages + i * state->groups.count);
    if (!program_relax(program, deadline))
        return false;
    vector_for_each (group, &state->groups) {
        for (unsigned bin = 0; bin < state->packing->bins; bin++)
            group->shares[bin] =
                group->columns[bin] ? glp_get_col_prim(program, group->columns[bin]) : 0;
    }
    int row = state->groups.count;
    vector_for_each (limit, &state->limits)
        limit->price = fmax(0, -glp_get_row_dual(program, ++row));
    state->objective = glp_get_obj_val(program);
    return true;
}

/* Sets the regrets and favourites, and returns the bound that the prices prove. */
static double price_items(struct refinement *state)
{
    const struct packing *packing = state->packing;
    unsigned bins = packing->bins;
    AUTO_FREE double(*rent_before)[MAX_BINS] = xcalloc(packing->moments + 1, sizeof(*rent_before));
    long double bound = 0;
    vector_for_each (limit, &state->limits) {
        rent_before[limit->moment + 1][limit->bin] += limit->price;
        bound -= (long double)limit->price * packing->capacity[limit->bin];
    }
    for (uint32_t moment = 0; moment < packing->moments; moment++) {
        for (unsigned bin = 0; bin < bins; bin++)
            rent_before[moment + 1][bin] += rent_before[moment][bin];
    }
    for (size_t i = 0; i < packing->items.count; i++) {
        const struct item *item = &packing->items.items[i];
        double *totals = &state->regrets[i * bins], least = INFINITY;
        for (unsigned bin = 0; bin < bins; bin++) {
            double rent = rent_before[item->last + 1][bin] - rent_before[item->first][bin];
            totals[bin] = packing_costs(packing, i)[bin] + rent * item->pages;
            if (totals[bin] < least) {
                least = totals[bin];
                state->favourite[i] = bin;
            }
        }
        /* Rounding must not break a tie. */
        for (unsigned bin = 0; bin < bins; bin++)
            totals[bin] = totals[bin] > least * (1 + 1e-13) ? totals[bin] - least : 0;
        bound += least;
    }
    return bound;
}

static bool has_limit(const struct refinement *state, unsigned bin, uint32_t moment)
{
    vector_for_each (limit, &state->limits) {
        if (limit->bin == bin && limit->moment == moment)
            return true;
    }
    return false;
}

static void add_broken_limits(struct refinement *state, unsigned bin)
{
    const struct packing *packing = state->packing;
    CLEANUP(load_deinit) struct load load = load_new(packing);
    for (size_t i = 0; i < packing->items.count; i++)
        load_add(&load, &packing->items.items[i],
                 state->groups.items[state->group_of[i]].shares[bin]);
    load_total(&load);
    uint32_t stretch = (packing->moments - 1) / NEW_LIMITS_PER_BIN + 1;
    for (uint32_t first = 0; first < packing->moments; first += stretch) {
        uint32_t moment = load_fullest(&load, first, min(first + stretch, packing->moments));
        if (load_exceeds(&load, moment, packing->capacity[bin]) && !has_limit(state, bin, moment))
            vector_push(&state->limits, (struct limit){.bin = bin, .moment = moment});
    }
}

/* Deals each group's items to its bins in proportion to the shares, up to a regret. */
static void deal_items(const struct refinement *state, double regret, uint8_t *bin_of)
{
    const struct packing *packing = state->packing;
    AUTO_FREE double(*dealt)[MAX_BINS] = xcalloc(state->groups.count, sizeof(*dealt));
    for (size_t i = 0; i < packing->items.count; i++) {
        const struct group *group = &state->groups.items[state->group_of[i]];
        double *pages = dealt[state->group_of[i]], most_owed = -INFINITY;
        for (unsigned bin = 0; bin < packing->bins; bin++) {
            double owed = group->shares[bin] * group->pages - pages[bin];
            if (state->regrets[i * packing->bins + bin] <= regret && owed > most_owed) {
                most_owed = owed;
                bin_of[i] = bin;
            }
        }
        pages[bin_of[i]] += packing->items.items[i].pages;
    }
}

static void keep(struct relaxation *relaxation, const struct refinement *state, double bound)
{
    relaxation->bound = bound;
    relaxation->limits.count = 0;
    vector_for_each (limit, &state->limits) {
        limit->best_price = limit->price;
        vector_push(&relaxation->limits, *limit);
    }
    memcpy(relaxation->regrets, state->regrets, state->packing->costs.count * sizeof(double));
    deal_items(state, 0, relaxation->bin_of);
}

/* False when there is nothing left to refine. */
static bool refine(struct refinement *state, struct relaxation *relaxation, bool progressed)
{
    bool steadied = progressed && state->limits.count > FEW_LIMITS &&
                    state->objective > relaxation->bound * (1 + 1e-5);
    vector_for_each (limit, &state->limits)
        limit->price += steadied * STEADINESS * (limit->best_price - limit->price);
    double bound = price_items(state);
    if (bound >= relaxation->bound * (1 - 1e-13))
        keep(relaxation, state, bound);
    deal_items(state, DBL_MAX, relaxation->latest);
    size_t limits = state->limits.count, groups = state->groups.count;
    for (unsigned bin = 0; bin < state->packing->bins; bin++)
        add_broken_limits(state, bin);
    bool fits = limits == state->limits.count;
    if (fits && state->objective <= bound * (1 + 1e-13))
        return false;
    bool crowded = progressed && groups > FEW_GROUPS + limits;
    if (crowded)
        coarsen(state);
    regroup(state);
    return !fits || crowded || steadied || state->groups.count > groups;
}

void relaxation_init(struct relaxation *relaxation, const struct packing *packing)
{
    size_t items = packing->items.count;
    struct refinement *state = xcalloc(1, sizeof(*state));
    *state = (struct refinement){
        .packing = packing,
        .group_of = xcalloc(items, sizeof(uint32_t)),
        .favourite = xcalloc(items, 1),
        .regrets = xcalloc(packing->costs.count, sizeof(double)),
        .overflow_price = price_of_overflow(packing),
    };
    *relaxation = (struct relaxation){.regrets = xcalloc(packing->costs.count, sizeof(double)),
                                      .bin_of = xcalloc(items, 1),
                                      .latest = xcalloc(items, 1),
                                      .refinement = state};
    double free_of_rent = price_items(state);
    regroup(state);
    keep(relaxation, state, free_of_rent);
    memcpy(relaxation->latest, relaxation->bin_of, items);
}

bool relaxation_improve(struct relaxation *relaxation, double deadline)
{
    struct refinement *state = relaxation->refinement;
    double before = state->objective;
    if (++state->rounds > MAX_ROUNDS || !solve_groups(state, deadline))
        return false;
    relaxation->ceiling = state->objective;
    return refine(state, relaxation, fabs(state->objective - before) > 1e-10 * before);
}

void relaxation_deinit(struct relaxation *relaxation)
{
    refinement_deinit(relaxation->refinement);
    free(relaxation->refinement);
    vector_free(&relaxation->limits);
    free(relaxation->regrets);
    free(relaxation->bin_of);
    free(relaxation->latest);
}
