#include "placement/solver/shift_plan.h"

/* Addresses that differ by a way of L1 share a set; the allocator needs a power of two. */
static uint64_t shift_period(const struct survey *survey)
{
    const struct profile_cache *cache = profile_data_cache(&survey->profile, 0);
    uint64_t way = cache->bytes / cache->ways;
    return way & (way - 1) ? USUAL_PAGE : way;
}

static void add_offsets(struct workload *workload, const struct survey *survey,
                        const struct candidate *candidate)
{
    AUTO_FREE struct block_plan *plans = layout_plan(survey, &candidate->layout);
    vector_for_each (change, &candidate->layout) {
        struct workload_object *object = &workload->objects.items[change->object];
        object->period = shift_period(survey);
        vector_for_each (block, &survey->blocks) {
            uint64_t offset = plans[block - survey->blocks.items].address % object->period;
            if (block->object == change->object && block->address == change->address) {
                vector_push(&object->offsets, offset - offset % SHIFT_UNIT);
                break;
            }
        }
    }
}

void shift_plan_write(struct survey *survey, const candidate_list *candidates, FILE *stream,
                      size_t *shifted, size_t *unshifted)
{
    CLEANUP(problem_deinit)
    struct problem plan = {
        .memories = {.page = USUAL_PAGE, .list = {{.name = "DRAM"}}, .count = 1}};
    workload_take_profile(&plan.workload, &survey->profile, USUAL_PAGE);
    vector_for_each (candidate, candidates) {
        if (strcmp((*candidate)->kind, "shift") == 0)
            add_offsets(&plan.workload, survey, *candidate);
    }
    *shifted = *unshifted = 0;
    vector_for_each (object, &plan.workload.objects) {
        plan.memories.list->bytes += object->pages * USUAL_PAGE;
        bool can_shift =
            object->kind == OBJECT_HEAP && object->frames.count && object->offsets.count;
        *(can_shift ? shifted : unshifted) += object->period > 0;
        object->period = can_shift ? object->period : 0;
    }
    AUTO_FREE uint8_t *memory_of = xcalloc(plan.workload.objects.count + 1, 1);
    plan_write(&plan, memory_of, stream);
}
