/* Where blocks would lie, if the program were edited and built again. */
#include "objgrind/replay/layout.h"

enum {
    PAGE = 4096,
    MALLOC_HEADER = 16,
    SMALLEST_MAPPED_BLOCK = 128 * 1024, /* glibc's first threshold */
    STATIC_ALIGNMENT = 32,
    /* A block this far from the last is in another part of the address space. */
    REGION_GAP = 16 << 20,
};

static bool has_own_pages(const struct survey *survey, const struct survey_block *block)
{
    return block->address % PAGE == 0 ||
           (survey->objects[block->object].is_allocated && block->bytes >= SMALLEST_MAPPED_BLOCK &&
            block->address % PAGE == MALLOC_HEADER);
}

static uint64_t growth_of(const struct survey *survey, const struct survey_block *block,
                          uint64_t extra)
{
    bool is_allocated = survey->objects[block->object].is_allocated;
    uint64_t unit = has_own_pages(survey, block) ? PAGE
                    : is_allocated               ? MALLOC_HEADER
                                                 : STATIC_ALIGNMENT;
    uint64_t end = block->address + block->bytes + (is_allocated ? sizeof(size_t) : 0);
    return round_up(end + extra, unit) - round_up(end, unit);
}

/* The address that it gives is only the shift. */
static struct block_plan change_block(const struct survey_block *block,
                                      const layout_changes *changes)
{
    struct block_plan plan = {.bytes = block->bytes};
    vector_for_each (change, changes) {
        if (change->object != block->object ||
            (change->address && change->address != block->address))
            continue;
        plan.address += change->shift_bytes;
        if (change->pad_bytes) {
            plan.row_bytes = change->row_bytes;
            plan.pad_bytes = change->pad_bytes;
        }
    }
    if (plan.pad_bytes)
        plan.bytes += block->bytes / plan.row_bytes * plan.pad_bytes;
    plan.extra_bytes = plan.address + plan.bytes - block->bytes;
    return plan;
}

struct block_plan *layout_plan(const struct survey *survey, const layout_changes *changes)
{
    struct block_plan *plans = xcalloc(survey->blocks.count + 1, sizeof(*plans)), *plan = plans;
    /* Blocks that overlap lived at different times, and do not push each other. */
    uint64_t end = 0, push = 0, next_push = 0;
    vector_for_each (block, &survey->blocks) {
        if (block->address >= end) {
            push = block->address - end > next_push + REGION_GAP ? 0 : next_push;
            next_push = push = has_own_pages(survey, block) ? round_up(push, PAGE) : push;
        }
        *plan = change_block(block, changes);
        plan->address += block->address + push;
        next_push = max(next_push, push + growth_of(survey, block, plan->extra_bytes));
        end = max(end, block->address + block->bytes);
        plan++;
    }
    return plans;
}

uint64_t layout_extra_bytes(const struct survey *survey, const layout_changes *changes)
{
    AUTO_FREE uint64_t *listed = xcalloc(survey->profile.objects.count + 1, sizeof(*listed));
    vector_for_each (block, &survey->blocks)
        listed[block->object] += block->bytes;
    double extra = 0;
    vector_for_each (block, &survey->blocks) {
        double alive = (double)survey->profile.objects.items[block->object].bytes /
                       (double)listed[block->object];
        extra += (double)change_block(block, changes).extra_bytes * min(alive, 1);
    }
    return extra;
}
