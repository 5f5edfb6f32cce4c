#include "placement/solver/exact.h"
#include "placement/solver/knapsack.h"
#include "placement/solver/nested_bound.h"
#include "placement/solver/place.h"
#include "tests/unit/unit.h"

static struct effort ample(void)
{
    return (struct effort){seconds_now() + 60, seconds_now() + 60};
}

static void random_problem(struct problem *problem, uint64_t *seed)
{
    static const uint64_t scales[] = {4, 30, 1000, 100000000};
    uint64_t pages = scales[random_below(seed, 4)], misses = scales[random_below(seed, 4)];
    unsigned memories = 1 + random_below(seed, 6), objects = 1 + random_below(seed, 12 - memories);
    bool lifetimes = random_below(seed, 2), stores = random_below(seed, 2);
    bool pins = !random_below(seed, 4), correlated = !random_below(seed, 3);
    problem->memories = (struct memories){.page = 1, .count = memories};
    for (unsigned i = 0, latency = 0; i < memories; i++) {
        latency += random_below(seed, i == 3 ? 20000 : 100);
        problem->memories.list[i] = (struct memory){
            .name = "memory",
            .bytes = random_below(seed, pages * objects * 3 / 2 / memories + pages / 2),
            .load_latency = latency,
            .store_latency = stores ? random_below(seed, 300) : 0};
    }
    for (unsigned i = 0; i < objects; i++) {
        struct workload_object *object = workload_object(&problem->workload, (char[]){'a' + i, 0});
        workload_object_grow(object, random_below(seed, pages), 1);
        object->load_misses = correlated ? object->pages + pages / 10 : random_below(seed, misses);
        object->load_misses *= random_below(seed, 6) != 0;
        object->stores = random_below(seed, misses);
        object->born = lifetimes ? random_below(seed, 8) : 0;
        object->died = lifetimes ? object->born + random_below(seed, 6) : FOREVER;
        if (pins && !random_below(seed, 4))
            object->pin = random_below(seed, memories);
    }
}

/* Whether the objects up to `last` fit in its memory at each of their births. */
static bool fits_so_far(const struct problem *problem, const uint8_t *memory_of, size_t last)
{
    const struct workload_object *objects = problem->workload.objects.items;
    for (size_t newborn = 0; newborn <= last; newborn++) {
        uint64_t held = 0, now = objects[newborn].born;
        for (size_t i = 0; i <= last; i++) {
            if (memory_of[i] == memory_of[last] && objects[i].born <= now && now <= objects[i].died)
                held += objects[i].bytes;
        }
        if (held > problem->memories.list[memory_of[last]].bytes)
            return false;
    }
    return objects[last].pin == NO_INDEX || objects[last].pin == memory_of[last];
}

static uint64_t cost_of(const struct problem *problem, size_t object, unsigned memory)
{
    return problem->workload.objects.items[object].load_misses *
               problem->memories.list[memory].load_latency +
           problem->workload.objects.items[object].stores *
               problem->memories.list[memory].store_latency;
}

static uint64_t brute_force(const struct problem *problem, uint8_t *memory_of, size_t next)
{
    if (next == problem->workload.objects.count)
        return 0;
    uint64_t best = UINT64_MAX;
    for (memory_of[next] = 0; memory_of[next] < problem->memories.count; memory_of[next]++) {
        uint64_t rest = fits_so_far(problem, memory_of, next)
                            ? brute_force(problem, memory_of, next + 1)
                            : UINT64_MAX;
        if (rest != UINT64_MAX)
            best = min(best, rest + cost_of(problem, next, memory_of[next]));
    }
    return best;
}

static void assert_valid(const struct problem *problem, const struct placement *placement)
{
    uint64_t cost = 0;
    for (size_t i = 0; i < problem->workload.objects.count; i++) {
        ck_assert(fits_so_far(problem, placement->memory_of, i));
        cost += cost_of(problem, i, placement->memory_of[i]);
    }
    ck_assert_uint_eq(placement->stall_cycles, cost);
}

/* The command needs it only for problems too large for brute force. Any order of bins is valid. */
static void assert_nested_bound_holds(const struct problem *problem, uint64_t optimum)
{
    CLEANUP(model_deinit) struct packing_model model;
    model_init(&model, problem);
    CLEANUP(solution_deinit) struct solution solution;
    solution_init(&solution, &model.packing);
    struct search_start start = {.prices = {5, 4, optimum % 7, 2, 1}};
    struct effort effort = ample();
    raise_nested_bound(&model.packing, &start, &effort, &solution);
    ck_assert_double_le(solution.bound, optimum * (1 + 1e-11));
}

static void check_against_brute_force(uint64_t number)
{
    CLEANUP(problem_deinit) struct problem problem = {0};
    random_problem(&problem, &(uint64_t){number});
    uint64_t optimum = brute_force(&problem, (uint8_t[16]){0}, 0);
    CLEANUP(outcome_deinit) struct outcome outcome = {0};
    struct effort effort = ample();
    struct error *error = place_objects(&problem, METHOD_EXACT, &effort, &outcome);
    ck_assert_msg(!error == (optimum != UINT64_MAX), "case %lu: %s", number,
                  error ? error->message : "no placement exists");
    if (error) {
        assert_error(error, "no room is left for '");
        return;
    }
    const struct placement *exact = &outcome.by_method[METHOD_EXACT];
    assert_valid(&problem, exact);
    assert_nested_bound_holds(&problem, optimum);
    ck_assert_msg(exact->stall_cycles - optimum <= optimum * 1e-11 &&
                      outcome.lower_bound == exact->stall_cycles,
                  "case %lu: %lu with bound %lu, but the optimum is %lu", number,
                  exact->stall_cycles, outcome.lower_bound, optimum);
    if (outcome.by_method[METHOD_GREEDY].memory_of)
        assert_valid(&problem, &outcome.by_method[METHOD_GREEDY]);
}

TEST_ROUNDS(small_problems_equal_brute_force, 12)
{
    for (uint64_t i = 0; i < 500; i++)
        check_against_brute_force(500 * _i + i);
}

static double best_value_by_table(const struct knapsack_item *items, size_t count, int64_t capacity)
{
    AUTO_FREE double *best = xcalloc(capacity + 1, sizeof(*best));
    for (size_t i = 0; i < count; i++) {
        for (int64_t room = capacity; room >= items[i].pages; room--)
            best[room] = max(best[room], best[room - items[i].pages] + items[i].value);
    }
    return best[capacity];
}

TEST_ROUNDS(knapsack_equals_the_textbook_table, 40)
{
    uint64_t seed = _i;
    struct knapsack_item items[150];
    for (size_t i = 0; i < ARRAY_SIZE(items); i++) {
        int64_t pages = 2 + 2 * random_below(&seed, 200);
        double values[] = {1 + random_below(&seed, 1000), pages + random_below(&seed, 40),
                           pages + 40, pages};
        items[i] = (struct knapsack_item){pages, values[_i % 4], i, false};
    }
    int64_t capacity = random_below(&seed, 20000), pages = 0;
    struct effort effort = ample();
    ck_assert(knapsack_solve(items, ARRAY_SIZE(items), capacity, &effort));
    double value = 0;
    for (size_t i = 0; i < ARRAY_SIZE(items); i++) {
        pages += items[i].chosen * items[i].pages;
        value += items[i].chosen * items[i].value;
    }
    ck_assert_int_le(pages, capacity);
    ck_assert_double_eq(value, best_value_by_table(items, ARRAY_SIZE(items), capacity));
}

/* For three bins, the last of them without limit. */
static double least_cost_by_table(const struct packing *packing)
{
    AUTO_FREE double(*least)[300] = xcalloc(packing->capacity[0] + 1, sizeof(*least));
    for (size_t i = 0; i < packing->items.count; i++) {
        const double *costs = packing_costs(packing, i);
        int64_t pages = packing->items.items[i].pages;
        for (int64_t a = packing->capacity[0]; a >= 0; a--) {
            for (int64_t b = packing->capacity[1]; b >= 0; b--) {
                double first = a >= pages ? least[a - pages][b] + costs[0] : INFINITY;
                double second = b >= pages ? least[a][b - pages] + costs[1] : INFINITY;
                least[a][b] = min(min(first, second), least[a][b] + costs[2]);
            }
        }
    }
    return least[packing->capacity[0]][packing->capacity[1]];
}

TEST_ROUNDS(larger_packings_equal_a_table_of_two_capacities, 300)
{
    uint64_t seed = _i;
    CLEANUP(packing_deinit) struct packing packing = {.bins = 3, .moments = 1};
    packing.capacity[0] = random_below(&seed, 150);
    packing.capacity[1] = random_below(&seed, 300);
    packing.capacity[2] = 100000;
    for (unsigned i = 0; i < 80; i++) {
        int64_t pages = 1 + random_below(&seed, 50);
        double loads = _i % 2 ? 10 * pages + random_below(&seed, 100) : random_below(&seed, 1000);
        double stores = _i % 3 ? 0 : random_below(&seed, 300);
        packing_add(&packing, (struct item){.pages = pages},
                    (double[]){20 * loads + 200 * stores, 135 * loads, 200 * loads + 50 * stores});
    }
    CLEANUP(solution_deinit) struct solution solution;
    solution_init(&solution, &packing);
    struct effort effort = ample();
    solve_exactly(&packing, &effort, &solution);
    ck_assert(solution_proved(&solution));
    ck_assert_double_eq(solution.cost, least_cost_by_table(&packing));
}
