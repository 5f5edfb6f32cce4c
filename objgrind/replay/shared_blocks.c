/* False sharing is often in variables too small for the survey to list, or on a stack. */
#include "objgrind/replay/shared_blocks.h"

#include "objgrind/profile/thread_sums.h"

enum {
    WIDEST_WINDOW = 1 << 16
};

static bool has_block(const struct survey *survey, uint32_t object)
{
    vector_for_each (block, &survey->blocks) {
        if (block->object == object)
            return true;
    }
    return survey->objects[object].is_allocated;
}

static void add_static(struct survey *survey, uint32_t object)
{
    const struct profile *profile = &survey->profile;
    if (object == NO_INDEX || profile->objects.items[object].kind != OBJECT_STATIC ||
        has_block(survey, object))
        return;
    vector_for_each (range, &profile->thread_ranges) {
        if (range->object == object) {
            vector_push(&survey->blocks,
                        {range->block, profile->objects.items[object].bytes, object});
            return;
        }
    }
}

static void add_window(struct survey *survey, const struct shared_object *shared)
{
    uint64_t low = UINT64_MAX, high = 0, line = profile_data_cache(&survey->profile, 0)->line;
    vector_for_each (index, &shared->rows) {
        low = min(low, survey->profile.sharings.items[*index].address / line * line);
        high = max(high, round_up(survey->profile.sharings.items[*index].address + 1, line));
    }
    if (high - low <= WIDEST_WINDOW && !has_block(survey, shared->object))
        vector_push(&survey->blocks, {low, high - low, shared->object});
}

void survey_add_shared_blocks(struct survey *survey)
{
    const struct profile *profile = &survey->profile;
    if (!profile->sharings.count)
        return;
    CLEANUP(shared_objects_deinit) shared_objects objects = shared_objects_of(profile);
    vector_for_each (shared, &objects) {
        if (shared->kind != SHARING_FALSE || !shared->matters)
            continue;
        add_static(survey, shared->object);
        vector_for_each (index, &shared->rows)
            add_static(survey, profile->sharings.items[*index].writer.object);
        if (profile->objects.items[shared->object].kind == OBJECT_STACK)
            add_window(survey, shared);
    }
}
