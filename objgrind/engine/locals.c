#include "objgrind/engine/locals.h"

enum {
    BURST_CALLS = 1024,
    BURST_INSTRUCTIONS = BURST_CALLS * 4096,
};

void locals_deinit(struct locals *locals)
{
    vector_free(&locals->changes);
    vector_free(&locals->bursts);
    vector_free(&locals->resting);
    index_map_deinit(&locals->burst_by_segment);
}

static void count_call(struct locals *locals, struct code *code, uint32_t segment, uint64_t clock)
{
    uint32_t index = index_map_intern(&locals->burst_by_segment, segment, locals->bursts.count);
    if (index == locals->bursts.count)
        vector_push(&locals->bursts, {.segment = segment});
    struct burst *burst = &locals->bursts.items[index];
    if (clock >= burst->ends)
        *burst = (struct burst){clock + BURST_INSTRUCTIONS, segment, 0};
    if (++burst->calls != BURST_CALLS)
        return;
    code->states[segment].roles &= ~ROLE_HAS_LOCALS;
    locals->next_waking =
        locals->resting.count ? min(locals->next_waking, burst->ends) : burst->ends;
    vector_push(&locals->resting, index);
}

static void wake(struct locals *locals, struct code *code, uint64_t clock)
{
    size_t kept = 0;
    locals->next_waking = UINT64_MAX;
    vector_for_each (index, &locals->resting) {
        const struct burst *burst = &locals->bursts.items[*index];
        if (clock >= burst->ends) {
            code->states[burst->segment].roles |= ROLE_HAS_LOCALS;
        } else {
            locals->next_waking = min(locals->next_waking, burst->ends);
            locals->resting.items[kept++] = *index;
        }
    }
    locals->resting.count = kept;
}

static void change_frame(const struct frame_change *change, const struct code *code,
                         struct object_map *map)
{
    const struct function *function =
        &code->modules->functions.items[code->details.items[change->segment].function];
    const struct binary_locals *locals =
        binary_large_locals(modules_binary(code->modules, function->module), function->extent);
    for (const struct binary_local *local = locals->items; local < locals->items + locals->count;
         local++) {
        struct range range = {.start = frame_address(local->place, change->return_slot)};
        if (!change->pushed) {
            object_map_take(map, LAYER_LOCAL, range.start, &range);
            continue;
        }
        range.end = range.start + local->symbol->bytes;
        range.value = statics_object(&map->statics, OBJECT_STACK, function->module, local->symbol);
        object_map_add(map, LAYER_LOCAL, range);
    }
}

void locals_update(struct locals *locals, struct code *code, struct object_map *map)
{
    uint64_t clock = map->objects->clock;
    if (clock >= locals->next_waking)
        wake(locals, code, clock);
    vector_for_each (change, &locals->changes) {
        change_frame(change, code, map);
        if (change->pushed)
            count_call(locals, code, change->segment, clock);
    }
    locals->changes.count = 0;
}
