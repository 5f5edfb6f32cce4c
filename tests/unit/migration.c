#include "placement/solver/migration.h"

#include "tests/unit/unit.h"

enum {
    OBJECTS = 3,
    PHASES = 3,
    MEMORIES = 3,
    PAGE = 128,
    COPY_CYCLES = 500,
};

/* Counts are large enough that no object is negligible. The last memory holds everything. */
static void random_problem(struct problem *problem, uint64_t *seed)
{
    problem->memories = (struct memories){.page = PAGE, .count = MEMORIES, .default_memory = 2};
    for (unsigned i = 0; i < MEMORIES; i++)
        problem->memories.list[i] =
            (struct memory){.name = "memory",
                            .bytes = PAGE * (i == 2 ? 100 : 1 + random_below(seed, 8)),
                            .load_latency = 10 + 50 * i + random_below(seed, 40),
                            .store_latency = random_below(seed, 50)};
    struct workload *workload = &problem->workload;
    workload_phase(workload, "a");
    workload_phase(workload, "b");
    for (uint32_t from = 0; from < PHASES; from++)
        vector_push(&workload->transitions, {from, 1 + from % 2, 1 + random_below(seed, 4)});
    for (unsigned i = 0; i < OBJECTS; i++) {
        struct workload_object *object = workload_object(workload, (char[]){'a' + i, 0});
        workload_object_grow(object, PAGE * (1 + random_below(seed, 6)), PAGE);
        for (uint32_t phase = 0; phase < PHASES; phase++) {
            struct heat heat = {phase, 0, 10 + random_below(seed, 2) * random_below(seed, 2000),
                                random_below(seed, 100)};
            object->load_misses += heat.load_misses;
            object->stores += heat.stores;
            vector_push(&object->heat, heat);
        }
    }
}

/* UINT64_MAX if it does not fit. */
static uint64_t cost_of(const struct problem *problem, const uint8_t *memory_in)
{
    uint64_t cycles = 0, held[PHASES][MEMORIES] = {0};
    vector_for_each (object, &problem->workload.objects) {
        vector_for_each (heat, &object->heat) {
            const struct memory *memory = &problem->memories.list[memory_in[heat->phase]];
            cycles +=
                heat->load_misses * memory->load_latency + heat->stores * memory->store_latency;
            if ((held[heat->phase][memory_in[heat->phase]] += object->bytes) > memory->bytes)
                return UINT64_MAX;
        }
        vector_for_each (step, &problem->workload.transitions) {
            uint64_t stores = PAGE / 64 * problem->memories.list[memory_in[step->to]].store_latency;
            if (memory_in[step->from] != memory_in[step->to])
                cycles += step->count * object->pages * (COPY_CYCLES + stores);
        }
        memory_in += PHASES;
    }
    return cycles;
}

static uint64_t least_cost(const struct problem *problem)
{
    uint8_t memory_in[OBJECTS * PHASES + 1] = {0};
    uint64_t least = UINT64_MAX;
    while (!memory_in[OBJECTS * PHASES]) {
        uint64_t cycles = cost_of(problem, memory_in);
        least = min(least, cycles);
        for (uint8_t *digit = memory_in; ++*digit == MEMORIES; digit++)
            *digit = 0;
    }
    return least;
}

TEST_ROUNDS(migration_equals_brute_force, 60)
{
    uint64_t seed = _i;
    CLEANUP(problem_deinit) struct problem problem = {0};
    random_problem(&problem, &seed);
    CLEANUP(outcome_deinit) struct outcome outcome = {0};
    struct effort effort = {seconds_now() + 60, seconds_now() + 60};
    assert_ok(place_objects(&problem, METHOD_EXACT, &effort, &outcome));
    plan_migration(&problem, COPY_CYCLES, &effort, &outcome);
    const struct placement *plan = outcome_plan(&outcome);
    ck_assert_uint_eq(plan->stall_cycles, least_cost(&problem));
    if (plan->memory_in)
        ck_assert_uint_eq(cost_of(&problem, plan->memory_in), plan->stall_cycles);
}
