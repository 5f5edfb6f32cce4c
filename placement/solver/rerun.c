/*
 * A layout stage sends each access to an uncached memory to that memory's marker address. The next
 * stage counts it and has it repeat the access before, which is a hit that changes nothing.
 */
#include "placement/solver/rerun.h"

#include "objgrind/replay/layout.h"

enum {
    MARKER_STEP = 4096
};

struct planned_mover {
    struct block_mover mover;
    const struct problem *problem;
    const uint8_t *memory_of;
};

struct bypass {
    struct stage stage;
    uint64_t last_address;
    uint64_t accesses[MAX_MEMORIES][2]; /* Loads, and those that modify */
};

static unsigned memory_at(const struct workload_object *object, unsigned memory, uint32_t phase,
                          uint64_t offset)
{
    vector_for_each (stay, &object->stays) {
        if ((stay->phase == START_PHASE || stay->phase == phase) && stay->offset <= offset)
            memory = stay->memory;
    }
    return memory;
}

static bool leaves_caches(const struct problem *problem, const uint8_t *memory_of, size_t object)
{
    bool leaves = problem->memories.list[memory_of[object]].is_uncached;
    vector_for_each (stay, &problem->workload.objects.items[object].stays)
        leaves |= problem->memories.list[stay->memory].is_uncached;
    return leaves;
}

bool plan_bypasses_caches(const struct problem *problem, const uint8_t *memory_of)
{
    for (size_t i = 0; i < problem->workload.objects.count; i++) {
        if (leaves_caches(problem, memory_of, i))
            return true;
    }
    return false;
}

static uint64_t place_block(const struct block_mover *mover, const struct survey_block *block)
{
    (void)mover;
    return block->object * NEAR_ADDRESS_LIMIT + block->address % NEAR_ADDRESS_LIMIT;
}

static uint64_t move_byte(const struct block_mover *mover, uint64_t placed, uint64_t offset)
{
    const struct planned_mover *self = (const struct planned_mover *)mover;
    size_t object = placed / NEAR_ADDRESS_LIMIT;
    unsigned memory = memory_at(&self->problem->workload.objects.items[object],
                                self->memory_of[object], START_PHASE, offset);
    return self->problem->memories.list[memory].is_uncached
               ? MOVERS_ADDRESSES + memory * MARKER_STEP
               : placed % NEAR_ADDRESS_LIMIT + offset;
}

static void bypass_feed(struct stage *stage, struct chunk chunk)
{
    struct bypass *self = (struct bypass *)stage;
    uint64_t *words = stage->room(stage)->words;
    for (uint64_t *word = words; word < words + chunk.word_count; word++) {
        if (word_is_fetch(*word))
            continue;
        uint64_t memory = (data_address(*word) - MOVERS_ADDRESSES) / MARKER_STEP;
        if (memory >= MAX_MEMORIES) {
            self->last_address = data_last_address(*word);
            continue;
        }
        self->accesses[memory][false] += !data_is_write(*word);
        self->accesses[memory][true] += (*word >> DATA_TAG_SHIFT & DATA_TAG_MODIFIES) != 0;
        *word = data_word(self->last_address, 1, 0);
    }
    stage_pass(stage, chunk);
}

static void price_uncached(struct rerun *rerun, const struct bypass *bypass,
                           const struct memories *memories)
{
    for (unsigned i = 0; i < memories->count; i++) {
        struct heat heat = {.load_misses = bypass->accesses[i][false],
                            .stores = bypass->accesses[i][true]};
        rerun->uncached_loads += heat.load_misses;
        rerun->uncached_stores += heat.stores;
        rerun->uncached_cycles += heat_cycles(&heat, &memories->list[i]);
    }
}

static void price_cached(struct rerun *rerun, struct profile *profile,
                         const struct problem *problem, const uint8_t *memory_of)
{
    const struct memories *memories = &problem->memories;
    CLEANUP(workload_deinit) struct workload after = {0};
    workload_take_profile(&after, profile, memories->page);
    vector_for_each (object, &after.objects) {
        uint32_t planned = string_table_find(&problem->workload.names, object->name);
        rerun->load_misses += object->load_misses;
        vector_for_each (heat, &object->heat) {
            unsigned memory = planned == NO_INDEX
                                  ? memories->default_memory
                                  : memory_at(&problem->workload.objects.items[planned],
                                              memory_of[planned], heat->phase, heat->offset);
            rerun->stall_cycles += heat_cycles(heat, &memories->list[memory]);
        }
    }
}

struct error *rerun_plan(struct rerun *rerun, const struct survey *survey,
                         const struct problem *problem, const uint8_t *memory_of)
{
    struct planned_mover mover = {{place_block, move_byte}, problem, memory_of};
    AUTO_FREE layout_changes changes = {0};
    for (size_t i = 0; i < problem->workload.objects.count; i++) {
        if (leaves_caches(problem, memory_of, i))
            vector_push(&changes, {.object = i, .mover = &mover.mover});
    }
    struct stage *engine = engine_stage_new(&survey->replay->options);
    struct bypass bypass = {.stage = {stage_next_room, bypass_feed, NULL, NULL, engine}};
    struct stage *first = layout_stage_new(survey, &changes, &bypass.stage);
    CLEANUP(profile_deinit) struct profile profile = {0};
    struct error *error = replay_run(survey->replay, first);
    if (!error) {
        replay_profile(survey->replay, engine, &profile);
        price_uncached(rerun, &bypass, &problem->memories);
        price_cached(rerun, &profile, problem, memory_of);
    }
    stages_free(first);
    return error;
}
