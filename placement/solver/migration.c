/*
 * An integer program: a choice of memory for each object and phase, and a payment for each
 * transition at which an object arrives in a memory. Objects that are alive at any time in one
 * phase share no space in it. Past a size, the objects that miss least keep their static places.
 */
#include "placement/solver/migration.h"

#include "placement/solver/linear_program.h"

enum {
    MAX_CHOICES = 4000,
    LINE_BYTES = 64,
};

/* What keeps an object where the static plan has it, if all else is equal. */
#define RELUCTANCE 0.25
#define PATIENCE_SECONDS 1.0
/* An object with less than this share of the stalls is not worth the search's time. */
#define NEGLIGIBLE_SHARE 1e-4

struct migration {
    const struct problem *problem;
    uint64_t copy_cycles;
    const struct effort *effort;
    struct placement plan;
    VECTOR(const struct workload_object *) movers;
    VECTOR(int) choices; /* By mover and phase: the column for memory 0, or 0 if it is not alive */
    glp_prob *program;
    struct terms terms;
    double last_gain; /* When the search last found a better plan */
    double best_cost;
};

static void migration_deinit(struct migration *migration)
{
    placement_deinit(&migration->plan);
    vector_free(&migration->movers);
    vector_free(&migration->choices);
    program_free(&migration->program);
    terms_deinit(&migration->terms);
}

static uint8_t *memories_of(const struct migration *migration, const struct workload_object *object)
{
    size_t index = object - migration->problem->workload.objects.items;
    return &migration->plan.memory_in[index * migration->plan.phase_count];
}

static int *choices_of(const struct migration *migration, size_t mover)
{
    return &migration->choices.items[mover * migration->plan.phase_count];
}

static void start_from(struct migration *migration, const struct placement *fixed)
{
    const struct workload *workload = &migration->problem->workload;
    struct placement *plan = &migration->plan;
    plan->phase_count = workload->phases.count;
    plan->memory_of = xcalloc(workload->objects.count + 1, 1);
    plan->memory_in = xcalloc(workload->objects.count + 1, plan->phase_count);
    vector_for_each (object, &workload->objects) {
        uint8_t memory = fixed->memory_of[object - workload->objects.items];
        uint8_t *memory_in = memories_of(migration, object);
        for (uint32_t phase = 0; phase < plan->phase_count; phase++)
            memory_in[phase] =
                object_meets_phase(object, &workload->phases.items[phase]) ? memory : NOT_ALIVE;
        vector_for_each (heat, &object->heat)
            memory_in[heat->phase] = memory;
        plan->memory_of[object - workload->objects.items] = memory;
    }
}

static int busiest_first(const void *a, const void *b)
{
    const struct workload_object *left = *(void *const *)a, *right = *(void *const *)b;
    return compare_values(right->load_misses + right->stores, left->load_misses + left->stores)
               ?: compare_values(left, right);
}

size_t most_movers(const struct problem *problem)
{
    return MAX_CHOICES / (problem->workload.phases.count * problem->memories.count);
}

static bool is_negligible(const struct problem *problem, const struct workload_object *object,
                          uint64_t all_cycles)
{
    const struct memories *memories = &problem->memories;
    return stall_cycles(object, &memories->list[memories->default_memory]) <
           NEGLIGIBLE_SHARE * all_cycles;
}

/* It was in a faster memory only to fill a gap, which would now be in the way. */
static void send_home(struct migration *migration, const struct workload_object *object)
{
    unsigned home = migration->problem->memories.default_memory;
    uint8_t *memory_in = memories_of(migration, object);
    uint8_t *memory =
        &migration->plan.memory_of[object - migration->problem->workload.objects.items];
    *memory = max(*memory, home);
    for (uint32_t phase = 0; phase < migration->plan.phase_count; phase++)
        memory_in[phase] = memory_in[phase] == NOT_ALIVE ? NOT_ALIVE : *memory;
}

static void choose_movers(struct migration *migration, const struct placement *fixed)
{
    const struct problem *problem = migration->problem;
    const struct memories *memories = &problem->memories;
    uint64_t room = memory_pages(memories, memories->default_memory) -
                    fixed->uses[memories->default_memory].peak_pages;
    vector_for_each (object, &problem->workload.objects) {
        bool is_faster =
            fixed->memory_of[object - problem->workload.objects.items] < memories->default_memory;
        uint64_t pages = is_faster ? object->pages : 0;
        if (object->pin != NO_INDEX || !object->pages)
            continue;
        if (pages <= room && is_negligible(problem, object, fixed->stall_cycles)) {
            room -= pages;
            send_home(migration, object);
        } else {
            vector_push(&migration->movers, object);
        }
    }
    vector_sort(&migration->movers, busiest_first);
    migration->movers.count = min(migration->movers.count, most_movers(problem));
    vector_resize(&migration->choices, migration->movers.count * migration->plan.phase_count);
}

static void add_choice(struct migration *migration, size_t mover, uint32_t phase)
{
    const struct workload_object *object = migration->movers.items[mover];
    const struct memories *memories = &migration->problem->memories;
    choices_of(migration, mover)[phase] = glp_get_num_cols(migration->program) + 1;
    for (unsigned memory = 0; memory < memories->count; memory++) {
        double cost = memory == memories_of(migration, object)[phase] ? 0 : RELUCTANCE;
        vector_for_each (heat, &object->heat)
            cost += heat->phase == phase ? heat_cycles(heat, &memories->list[memory]) : 0;
        int column = program_add_share(migration->program, cost);
        glp_set_col_kind(migration->program, column, GLP_BV);
        if (object->pages > memory_pages(memories, memory))
            glp_set_col_bnds(migration->program, column, GLP_FX, 0, 0);
        terms_add(&migration->terms, column, 1);
    }
    program_add_row(migration->program, &migration->terms, GLP_FX, 1);
}

static double arrival_cycles(const struct migration *migration,
                             const struct workload_object *object,
                             const struct transition *transition, unsigned memory)
{
    const struct memories *memories = &migration->problem->memories;
    double stores = (double)memories->page / LINE_BYTES * memories->list[memory].store_latency;
    return (double)transition->count * object->pages * (migration->copy_cycles + stores);
}

static void add_payments(struct migration *migration, size_t mover)
{
    const int *choices = choices_of(migration, mover);
    vector_for_each (transition, &migration->problem->workload.transitions) {
        int from = choices[transition->from], to = choices[transition->to];
        for (unsigned memory = 0; from && to && memory < migration->problem->memories.count;
             memory++) {
            double cycles =
                arrival_cycles(migration, migration->movers.items[mover], transition, memory);
            terms_add(&migration->terms, to + memory, 1);
            terms_add(&migration->terms, from + memory, -1);
            terms_add(&migration->terms, program_add_share(migration->program, cycles), -1);
            program_add_row(migration->program, &migration->terms, GLP_UP, 0);
        }
    }
}

static uint64_t pages_held(const struct migration *migration, uint32_t phase, unsigned memory)
{
    uint64_t pages = 0;
    vector_for_each (object, &migration->problem->workload.objects)
        pages += memories_of(migration, object)[phase] == memory ? object->pages : 0;
    return pages;
}

static void add_capacity(struct migration *migration, uint32_t phase, unsigned memory)
{
    double room = (double)memory_pages(&migration->problem->memories, memory) -
                  (double)pages_held(migration, phase, memory);
    for (size_t mover = 0; mover < migration->movers.count; mover++) {
        const struct workload_object *object = migration->movers.items[mover];
        room += memories_of(migration, object)[phase] == memory ? object->pages : 0;
        if (choices_of(migration, mover)[phase])
            terms_add(&migration->terms, choices_of(migration, mover)[phase] + memory,
                      object->pages);
    }
    program_add_row(migration->program, &migration->terms, GLP_UP, room);
}

static void build_program(struct migration *migration)
{
    for (size_t mover = 0; mover < migration->movers.count; mover++) {
        for (uint32_t phase = 0; phase < migration->plan.phase_count; phase++) {
            if (memories_of(migration, migration->movers.items[mover])[phase] != NOT_ALIVE)
                add_choice(migration, mover, phase);
        }
        add_payments(migration, mover);
    }
    for (uint32_t phase = 0; phase < migration->plan.phase_count; phase++) {
        for (unsigned memory = 0; memory < migration->problem->memories.count; memory++)
            add_capacity(migration, phase, memory);
    }
}

/* A proof may take hours, so the search settles once it is close or has stopped gaining. */
static void consider_settling(glp_tree *tree, void *context)
{
    struct migration *migration = context;
    double now = seconds_now();
    if (glp_ios_reason(tree) != GLP_ISELECT || glp_mip_status(migration->program) != GLP_FEAS)
        return;
    double cost = glp_mip_obj_val(migration->program);
    if (cost < migration->best_cost * (1 - SETTLING_GAP)) {
        migration->best_cost = cost;
        migration->last_gain = now;
    }
    if (now > migration->effort->settle_after &&
        (glp_ios_mip_gap(tree) <= SETTLING_GAP || now > migration->last_gain + PATIENCE_SECONDS))
        glp_ios_terminate(tree);
}

static bool solve(struct migration *migration)
{
    if (!program_relax(migration->program, migration->effort->deadline))
        return false;
    glp_iocp options;
    glp_init_iocp(&options);
    options.tm_lim = milliseconds_until(migration->effort->deadline);
    options.tol_int = 1e-9;
    options.bt_tech = GLP_BT_BPH;
    options.cb_func = consider_settling;
    options.cb_info = migration;
    migration->best_cost = INFINITY;
    migration->plan.settled = glp_intopt(migration->program, &options) == 0;
    int status = glp_mip_status(migration->program);
    return status == GLP_OPT || status == GLP_FEAS;
}

/* Backwards, so that an object begins where it lies in the first phase that it meets. */
static void read_choices(struct migration *migration, size_t mover)
{
    const struct workload_object *object = migration->movers.items[mover];
    size_t index = object - migration->problem->workload.objects.items;
    for (uint32_t phase = migration->plan.phase_count; phase-- > 0;) {
        int column = choices_of(migration, mover)[phase];
        for (unsigned memory = 0; column && memory < migration->problem->memories.count; memory++) {
            if (glp_mip_col_val(migration->program, column + memory) > 0.5)
                migration->plan.memory_of[index] = memories_of(migration, object)[phase] = memory;
        }
    }
}

static void charge_object(struct migration *migration, const struct workload_object *object)
{
    const struct memories *memories = &migration->problem->memories;
    struct placement *plan = &migration->plan;
    const uint8_t *memory_in = memories_of(migration, object);
    vector_for_each (heat, &object->heat) {
        int64_t cycles = heat_cycles(heat, &memories->list[memory_in[heat->phase]]);
        struct memory_use *use = &plan->uses[memory_in[heat->phase]];
        use->stall_cycles += cycles;
        use->change +=
            cycles - (int64_t)heat_cycles(heat, &memories->list[memories->default_memory]);
        plan->stall_cycles += cycles;
    }
    vector_for_each (transition, &migration->problem->workload.transitions) {
        unsigned from = memory_in[transition->from], to = memory_in[transition->to];
        if (from != to && from != NOT_ALIVE && to != NOT_ALIVE)
            plan->copy_cycles += fmin(arrival_cycles(migration, object, transition, to), 0x1p50);
    }
}

/* In whole numbers, since the program's tolerances may let a page too many in. */
static bool describe_and_check(struct migration *migration)
{
    const struct memories *memories = &migration->problem->memories;
    struct placement *plan = &migration->plan;
    vector_for_each (object, &migration->problem->workload.objects)
        charge_object(migration, object);
    plan->stall_cycles += plan->copy_cycles;
    bool fits = true;
    for (unsigned memory = 0; memory < memories->count; memory++) {
        uint64_t *peak = &plan->uses[memory].peak_pages;
        for (uint32_t phase = 0; phase < plan->phase_count; phase++) {
            uint64_t pages = pages_held(migration, phase, memory);
            *peak = max(*peak, pages);
        }
        fits &= *peak <= memory_pages(memories, memory);
    }
    return fits;
}

void plan_migration(const struct problem *problem, uint64_t copy_cycles,
                    const struct effort *effort, struct outcome *outcome)
{
    const struct placement *fixed = &outcome->by_method[METHOD_EXACT];
    CLEANUP(migration_deinit)
    struct migration migration = {
        .problem = problem, .copy_cycles = copy_cycles, .effort = effort, .program = program_new()};
    outcome->migrating.tried = migration.plan.tried = true;
    start_from(&migration, fixed);
    choose_movers(&migration, fixed);
    build_program(&migration);
    bool solved = migration.movers.count && solve(&migration);
    outcome->migrating.settled =
        migration.plan.settled || (!solved && seconds_now() < effort->deadline);
    for (size_t mover = 0; solved && mover < migration.movers.count; mover++)
        read_choices(&migration, mover);
    if (solved && describe_and_check(&migration) && migration.plan.copy_cycles &&
        migration.plan.stall_cycles < fixed->stall_cycles) {
        outcome->migrating = migration.plan;
        migration.plan = (struct placement){0};
    }
}
