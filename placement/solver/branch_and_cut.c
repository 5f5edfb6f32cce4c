/*
 * GLPK sees only a core: the choices of least regret, and those of the best assignment so far.
 * Any other assignment costs at least the bound plus the least regret left out, so the core
 * grows until that is too much.
 */
#include "placement/solver/branch_and_cut.h"

#include "objgrind/base/index_map.h"

#define SECONDS_PER_NEIGHBOURHOOD 0.03

enum {
    FIRST_CORE = 48,
    MAX_CORE = 20000,
    NEIGHBOURHOOD = 30,
    MAX_FRUITLESS_ROUNDS = 300,
};

struct choice {
    double regret;
    uint32_t item;
    uint8_t bin;
};

typedef VECTOR(struct choice) choice_vector;

struct core {
    const struct packing *packing;
    const struct effort *effort;
    struct solution *solution;
    choice_vector columns;
    uint8_t *bin_of;
    struct load fixed[MAX_BINS]; /* Of the items that have no choice */
    double fixed_cost;
    double bound; /* On the assignments within the core */
    bool seeded;
};

static void core_deinit(struct core *core)
{
    vector_free(&core->columns);
    free(core->bin_of);
    for (unsigned bin = 0; bin < MAX_BINS; bin++)
        load_deinit(&core->fixed[bin]);
}

static const struct item *item_of(const struct core *core, const struct choice *choice)
{
    return &core->packing->items.items[choice->item];
}

static int column_of(const struct core *core, const struct choice *choice)
{
    return choice - core->columns.items + 1;
}

static void add_item(struct core *core, glp_prob *program, uint32_t item, uint32_t bins)
{
    const double *costs = packing_costs(core->packing, item);
    unsigned first = core->bin_of[item] = __builtin_ctz(bins);
    core->fixed_cost += costs[first];
    if (bins == 1U << first) {
        load_add(&core->fixed[first], &core->packing->items.items[item], 1);
        return;
    }
    CLEANUP(terms_deinit) struct terms terms = {0};
    for (; bins; bins &= bins - 1) {
        unsigned bin = __builtin_ctz(bins);
        int column = program_add_share(program, costs[bin] - costs[first]);
        glp_set_col_kind(program, column, GLP_BV);
        terms_add(&terms, column, 1);
        vector_push(&core->columns, (struct choice){.item = item, .bin = bin});
    }
    program_add_row(program, &terms, GLP_FX, 1);
}

static void add_limit(const struct core *core, glp_prob *program, unsigned bin, uint32_t moment)
{
    CLEANUP(terms_deinit) struct terms terms = {0};
    vector_for_each (choice, &core->columns) {
        if (choice->bin == bin && item_alive(item_of(core, choice), moment))
            terms_add(&terms, column_of(core, choice), item_of(core, choice)->pages);
    }
    program_add_row(program, &terms, GLP_UP,
                    core->packing->capacity[bin] - core->fixed[bin].pages[moment]);
}

/* Says that the items now in the bin cannot all stay, which no tolerance can blur. */
static void add_cover(const struct core *core, glp_prob *program, unsigned bin, uint32_t moment)
{
    CLEANUP(terms_deinit) struct terms terms = {0};
    int members = 0;
    vector_for_each (choice, &core->columns) {
        if (choice->bin == bin && item_alive(item_of(core, choice), moment) &&
            glp_mip_col_val(program, column_of(core, choice)) > 0.5) {
            terms_add(&terms, column_of(core, choice), 1);
            members++;
        }
    }
    program_add_row(program, &terms, GLP_UP, members - 1);
}

/* Adds the bin's most broken limit, if any, at the relaxed or the whole solution. */
static bool enforce_capacity(const struct core *core, glp_prob *program, unsigned bin, bool whole)
{
    CLEANUP(load_deinit) struct load load = load_new(core->packing);
    vector_for_each (choice, &core->columns) {
        if (choice->bin == bin)
            load_add(
                &load, item_of(core, choice),
                (whole ? glp_mip_col_val : glp_get_col_prim)(program, column_of(core, choice)));
    }
    load_total(&load);
    for (uint32_t moment = 0; moment < load.moments; moment++)
        load.pages[moment] += core->fixed[bin].pages[moment];
    uint32_t moment = load_fullest(&load, 0, load.moments);
    bool broken = load_exceeds(&load, moment, core->packing->capacity[bin]);
    if (broken)
        add_limit(core, program, bin, moment);
    if (!whole || load.pages[moment] <= core->packing->capacity[bin])
        return broken;
    add_cover(core, program, bin, moment);
    return true;
}

static bool enforce_capacities(const struct core *core, glp_prob *program, bool whole)
{
    bool added = false;
    for (unsigned bin = 0; bin < core->packing->bins; bin++)
        added |= enforce_capacity(core, program, bin, whole);
    return added;
}

static void seed_with_best(struct core *core, glp_tree *tree)
{
    AUTO_FREE double *values = xcalloc(core->columns.count + 1, sizeof(*values));
    vector_for_each (choice, &core->columns)
        values[column_of(core, choice)] = core->solution->bin_of[choice->item] == choice->bin;
    glp_ios_heur_sol(tree, values);
    core->seeded = true;
}

static void offer_found(struct core *core, glp_prob *program)
{
    vector_for_each (choice, &core->columns) {
        if (glp_mip_col_val(program, column_of(core, choice)) > 0.5)
            core->bin_of[choice->item] = choice->bin;
    }
    solution_offer(core->solution, core->packing, core->bin_of);
}

static double deadline_of(const struct core *core)
{
    return effort_deadline(core->effort, core->solution->cost, core->solution->bound);
}

static void on_event(glp_tree *tree, void *context)
{
    struct core *core = context;
    glp_prob *program = glp_ios_get_prob(tree);
    int reason = glp_ios_reason(tree);
    if (reason == GLP_IHEUR && !core->seeded && isfinite(core->solution->cost)) {
        seed_with_best(core, tree);
    } else if (reason == GLP_IBINGO) {
        offer_found(core, program);
        if (core->solution->cost > (core->fixed_cost + glp_mip_obj_val(program)) * (1 + 1e-9))
            glp_ios_terminate(tree); /* It breaks a limit that is not there yet */
    } else if (reason == GLP_ISELECT) {
        core->bound =
            fmax(core->bound, core->fixed_cost + glp_ios_node_bound(tree, glp_ios_best_node(tree)));
        if (core->bound > solution_cutoff(core->solution, core->solution->cost) ||
            seconds_now() > deadline_of(core))
            glp_ios_terminate(tree);
    }
}

/* True if the search reached its end. */
static bool branch(struct core *core, glp_prob *program)
{
    glp_iocp options;
    glp_init_iocp(&options);
    options.cb_func = on_event;
    options.cb_info = core;
    options.br_tech = GLP_BR_PCH;
    options.tol_int = 1e-9;
    options.tol_obj = 1e-11;
    options.tm_lim = milliseconds_until(deadline_of(core));
    core->seeded = false;
    return glp_intopt(program, &options) == 0;
}

/* Limits are added between searches: rows added from the callback lost optima in GLPK 5.0. */
static void run_glpk(struct core *core, glp_prob *program)
{
    while (seconds_now() < deadline_of(core)) {
        if (!program_relax(program, deadline_of(core))) {
            if (glp_get_status(program) == GLP_NOFEAS && !isfinite(core->solution->cost))
                core->bound = INFINITY;
            return;
        }
        if (enforce_capacities(core, program, false))
            continue;
        bool ended = branch(core, program);
        bool found = glp_mip_status(program) == GLP_OPT || glp_mip_status(program) == GLP_FEAS;
        if (found && enforce_capacities(core, program, true))
            continue;
        if (found)
            offer_found(core, program);
        if (ended)
            core->bound = core->solution->cost;
        return;
    }
}

/* `bins` has a bit for each of an item's choices. Returns a bound on the core's assignments. */
static double solve_core(const struct packing *packing, const struct relaxation *relaxation,
                         const uint32_t *bins, const struct effort *effort,
                         struct solution *solution)
{
    CLEANUP(core_deinit)
    struct core core = {.packing = packing,
                        .effort = effort,
                        .solution = solution,
                        .bin_of = xcalloc(packing->items.count, 1)};
    CLEANUP(program_free) glp_prob *program = program_new();
    for (unsigned bin = 0; bin < packing->bins; bin++)
        core.fixed[bin] = load_new(packing);
    for (size_t i = 0; i < packing->items.count; i++)
        add_item(&core, program, i, bins[i]);
    for (unsigned bin = 0; bin < packing->bins; bin++)
        load_total(&core.fixed[bin]);
    if (!core.columns.count) {
        solution_offer(solution, packing, core.bin_of);
        return solution->cost;
    }
    vector_for_each (limit, &relaxation->limits) {
        if (limit->price > 0)
            add_limit(&core, program, limit->bin, limit->moment);
    }
    run_glpk(&core, program);
    return core.bound;
}

static int by_regret(const void *a, const void *b)
{
    return compare_values(((const struct choice *)a)->regret, ((const struct choice *)b)->regret);
}

static choice_vector list_choices(const struct packing *packing,
                                  const struct relaxation *relaxation, const uint8_t *current,
                                  const struct solution *solution)
{
    double cutoff = solution_cutoff(solution, solution->cost);
    choice_vector choices = {0};
    for (size_t i = 0; i < packing->costs.count; i++) {
        struct choice choice = {relaxation->regrets[i], i / packing->bins, i % packing->bins};
        if (choice.bin != current[choice.item] && relaxation->bound + choice.regret < cutoff)
            vector_push(&choices, choice);
    }
    vector_sort(&choices, by_regret);
    return choices;
}

void branch_and_cut(const struct packing *packing, const struct relaxation *relaxation,
                    const struct effort *effort, struct solution *solution)
{
    AUTO_FREE choice_vector choices =
        list_choices(packing, relaxation, relaxation->bin_of, solution);
    AUTO_FREE uint32_t *bins = xcalloc(packing->items.count, sizeof(*bins));
    for (size_t size = FIRST_CORE; size <= MAX_CORE; size *= 3) {
        double cutoff = solution_cutoff(solution, solution->cost) - relaxation->bound;
        for (size_t i = 0; i < packing->items.count; i++)
            bins[i] = 1U << relaxation->bin_of[i] |
                      (isfinite(solution->cost) ? 1U << solution->bin_of[i] : 0);
        size_t taken = 0;
        for (; taken < min(size, choices.count) && choices.items[taken].regret < cutoff; taken++)
            bins[choices.items[taken].item] |= 1U << choices.items[taken].bin;
        double outside = taken < choices.count ? choices.items[taken].regret : INFINITY;
        double inside = solve_core(packing, relaxation, bins, effort, solution);
        solution_raise_bound(solution, min(inside, relaxation->bound + outside));
        if (taken < size || solution_finished(solution, effort))
            return;
    }
}

/* Frees a random part of the cheapest choices among the items that are alive at one limit. */
static void choose_neighbourhood(const struct packing *packing, const struct relaxation *relaxation,
                                 const struct solution *solution, uint64_t round, uint32_t *bins)
{
    AUTO_FREE choice_vector choices = list_choices(packing, relaxation, solution->bin_of, solution);
    uint64_t dice = hash_mix(0, round);
    uint32_t moment = relaxation->limits.items[dice % relaxation->limits.count].moment;
    for (size_t i = 0; i < packing->items.count; i++)
        bins[i] = 1U << solution->bin_of[i];
    unsigned taken = 0, one_in = 1 + round % 4;
    vector_for_each (choice, &choices) {
        dice = hash_mix(dice, round);
        if (!item_alive(&packing->items.items[choice->item], moment) || dice % one_in)
            continue;
        bins[choice->item] |= 1U << choice->bin;
        if (++taken == NEIGHBOURHOOD)
            return;
    }
}

void polish(const struct packing *packing, const struct relaxation *relaxation,
            const struct effort *effort, struct solution *solution)
{
    if (!isfinite(solution->cost) || !relaxation->limits.count)
        return;
    AUTO_FREE uint32_t *bins = xcalloc(packing->items.count, sizeof(*bins));
    for (uint64_t round = 0, fruitful = 0;
         round - fruitful < MAX_FRUITLESS_ROUNDS && !solution_finished(solution, effort); round++) {
        double before = solution->cost, deadline = seconds_now() + SECONDS_PER_NEIGHBOURHOOD;
        choose_neighbourhood(packing, relaxation, solution, round, bins);
        solve_core(packing, relaxation, bins, &(struct effort){deadline, deadline}, solution);
        fruitful = solution->cost < before ? round : fruitful;
    }
}
