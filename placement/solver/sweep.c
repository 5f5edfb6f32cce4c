#include "placement/solver/sweep.h"

#include "objgrind/base/quantity.h"
#include "placement/solver/exact.h"

enum {
    DOUBLINGS = 10,
    MAX_SIZES = 256
};

static void add_doubling_sizes(struct sweep *sweep, const struct problem *problem)
{
    CLEANUP(model_deinit) struct packing_model model;
    model_init(&model, problem);
    uint64_t peak = packing_peak(&model.packing), page = problem->memories.page;
    vector_push(&sweep->points, (struct sweep_point){0});
    for (uint64_t pages = 1; pages < peak; pages *= 2) {
        if (pages >= peak >> DOUBLINGS)
            vector_push(&sweep->points, (struct sweep_point){.bytes = pages * page});
    }
    vector_push(&sweep->points, (struct sweep_point){.bytes = peak * page});
}

static int by_size(const void *a, const void *b)
{
    return compare_values(((const struct sweep_point *)a)->bytes,
                          ((const struct sweep_point *)b)->bytes);
}

struct error *sweep_parse(struct sweep *sweep, const struct problem *problem, const char *request)
{
    AUTO_FREE char *name = xstrdup(request);
    char *sizes = name;
    strsep(&sizes, ":");
    TRY(memories_find(&problem->memories, name, &sweep->memory));
    if (!sizes)
        add_doubling_sizes(sweep, problem);
    for (const char *size; (size = strsep(&sizes, ","));) {
        struct sweep_point point = {0};
        TRY(parse_size(size, &point.bytes));
        if (vector_push(&sweep->points, point) == MAX_SIZES)
            return error_new("there may be at most %d sizes", MAX_SIZES);
    }
    vector_sort(&sweep->points, by_size);
    return NULL;
}

/* `smaller` is the last size's solution, which still fits, and becomes this one's. */
static void solve_point(struct sweep_point *point, struct problem resized, unsigned memory,
                        const struct effort *effort, struct solution *smaller)
{
    resized.memories.list[memory].bytes = point->bytes;
    CLEANUP(model_deinit) struct packing_model model;
    model_init(&model, &resized);
    struct solution solution;
    solution_init(&solution, &model.packing);
    if (isfinite(smaller->cost))
        solution_offer(&solution, &model.packing, smaller->bin_of);
    solve_exactly(&model.packing, effort, &solution);
    solution_deinit(smaller);
    *smaller = solution;

    CLEANUP(placement_deinit) struct placement placement = {0};
    placement_describe(&placement, &resized, &model, &solution);
    point->fits = placement.memory_of;
    point->stall_cycles = placement.stall_cycles;
    point->lower_bound = point->fits ? placement_bound(&placement, &solution) : 0;
}

void sweep_run(struct sweep *sweep, const struct problem *problem, const struct effort *effort)
{
    CLEANUP(solution_deinit) struct solution smaller = {.cost = INFINITY};
    for (size_t i = 0; i < sweep->points.count; i++) {
        struct effort share = effort_part(effort, 1.0 / (sweep->points.count - i));
        solve_point(&sweep->points.items[i], *problem, sweep->memory, &share, &smaller);
    }
}

void sweep_deinit(struct sweep *sweep)
{
    vector_free(&sweep->points);
}
