#include "placement/solver/place.h"

#include "placement/solver/exact.h"
#include "placement/solver/greedy.h"
#include "placement/solver/occupancy.h"
#include "placement/solver/shortfall.h"

const char *const method_names[] = {"exact", "greedy", "inverted", NULL};

void placement_describe(struct placement *placement, const struct problem *problem,
                        const struct packing_model *model, const struct solution *solution)
{
    placement->tried = true;
    if (!isfinite(solution->cost))
        return;
    const struct memories *memories = &problem->memories;
    placement->memory_of = xcalloc(problem->workload.objects.count + 1, 1);
    model_interpret(model, problem, solution->bin_of, placement->memory_of);
    for (size_t i = 0; i < problem->workload.objects.count; i++) {
        const struct workload_object *object = &problem->workload.objects.items[i];
        struct memory_use *use = &placement->uses[placement->memory_of[i]];
        int64_t cycles = stall_cycles(object, &memories->list[placement->memory_of[i]]);
        use->objects++;
        use->stall_cycles += cycles;
        use->change +=
            cycles - (int64_t)stall_cycles(object, &memories->list[memories->default_memory]);
        placement->stall_cycles += cycles;
    }
    int64_t peaks[MAX_BINS];
    packing_peaks(&model->packing, solution->bin_of, peaks);
    for (unsigned i = 0; i < memories->count; i++)
        placement->uses[i].peak_pages = peaks[i];
}

uint64_t placement_bound(const struct placement *placement, const struct solution *solution)
{
    uint64_t gap = ceil(solution->cost - solution->bound);
    return placement->stall_cycles - min(gap, placement->stall_cycles);
}

uint64_t placement_cycles(const struct placement *placement, const struct problem *problem,
                          size_t object)
{
    const struct memory *memories = problem->memories.list;
    if (!placement->memory_in)
        return stall_cycles(&problem->workload.objects.items[object],
                            &memories[placement->memory_of[object]]);
    uint64_t cycles = 0;
    vector_for_each (heat, &problem->workload.objects.items[object].heat)
        cycles += heat_cycles(heat, &memories[placement_memory_in(placement, object, heat->phase)]);
    return cycles;
}

void placement_deinit(struct placement *placement)
{
    free(take(placement->memory_in));
    free(take(placement->memory_of));
}

/* Among plans of one cost, prefers the one that leaves alone what gains nothing. */
static void vacate_fast_memory(const struct memories *memories, const struct packing *packing,
                               struct solution *solution)
{
    size_t items = packing->items.count;
    CLEANUP(occupancy_deinit) struct occupancy occupancy;
    occupancy_init(&occupancy, packing);
    uint8_t *bin_of = solution->bin_of;
    for (size_t i = 0; i < items; i++)
        occupancy_add(&occupancy, i, bin_of[i]);
    for (size_t i = 0; i < items; i++) {
        const double *costs = packing_costs(packing, i);
        for (unsigned n = 0, bin; (bin = nth_spare_memory(memories, n)) != bin_of[i]; n++) {
            if (costs[bin] == costs[bin_of[i]] && occupancy_admits(&occupancy, i, bin)) {
                occupancy_remove(&occupancy, i, bin_of[i]);
                occupancy_add(&occupancy, i, bin_of[i] = bin);
                break;
            }
        }
    }
}

/* Its plan is also the exact method's to beat. */
static void run_greedy(const struct problem *problem, const struct packing_model *model,
                       enum method method, const struct effort *effort, struct outcome *outcome,
                       struct solution *best)
{
    struct effort share = effort_part(effort, method == outcome->method ? 0.7 : 0.2);
    if (method == outcome->method)
        share.settle_after = share.deadline;
    CLEANUP(solution_deinit) struct solution solution;
    solution_init(&solution, &model->packing);
    struct placement *placement = &outcome->by_method[method];
    placement->settled =
        solve_greedily(problem, model, method == METHOD_INVERTED, &share, &solution);
    placement_describe(placement, problem, model, &solution);
    if (placement->memory_of)
        solution_offer(best, &model->packing, solution.bin_of);
}

struct error *place_objects(const struct problem *problem, enum method method,
                            const struct effort *effort, struct outcome *outcome)
{
    outcome->method = method;
    TRY(problem_check(problem));
    CLEANUP(model_deinit) struct packing_model model;
    model_init(&model, problem);
    CLEANUP(solution_deinit) struct solution best;
    solution_init(&best, &model.packing);
    if (method == METHOD_INVERTED)
        run_greedy(problem, &model, METHOD_INVERTED, effort, outcome, &best);
    run_greedy(problem, &model, METHOD_GREEDY, effort, outcome, &best);
    solve_exactly(&model.packing, effort, &best);
    if (!isfinite(best.cost))
        return explain_shortfall(problem, &model, solution_proved(&best));

    vacate_fast_memory(&problem->memories, &model.packing, &best);
    struct placement *exact = &outcome->by_method[METHOD_EXACT];
    placement_describe(exact, problem, &model, &best);
    exact->settled = solution_proved(&best);
    outcome->lower_bound = placement_bound(exact, &best);
    if (!outcome->by_method[method].memory_of)
        return error_new("the %s method finds no placement that fits, but --method=exact does",
                         method_names[method]);
    return NULL;
}

void outcome_deinit(struct outcome *outcome)
{
    for (unsigned method = 0; method < METHOD_COUNT; method++)
        placement_deinit(&outcome->by_method[method]);
    placement_deinit(&outcome->migrating);
}
