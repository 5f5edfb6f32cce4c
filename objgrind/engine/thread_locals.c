#include "objgrind/engine/thread_locals.h"

/* Distances below the thread pointer. */
struct layout {
    uint64_t used;
    uint64_t gap_start, gap_end;
};

/* The least distance beyond `used` that puts the block at its own offset within its alignment. */
static uint64_t fit_beyond(uint64_t used, const struct binary_tls *tls)
{
    uint64_t least = used + tls->bytes;
    return least + (-(least + tls->address) & (tls->alignment - 1));
}

/* As glibc does: in order of loading, but into the widest gap left by alignment if it fits. */
static uint64_t place_block(struct layout *layout, const struct binary_tls *tls)
{
    uint64_t in_gap = fit_beyond(layout->gap_start, tls);
    if (in_gap <= layout->gap_end)
        return layout->gap_start = in_gap;
    uint64_t distance = fit_beyond(layout->used, tls), gap_end = distance - tls->bytes;
    if (gap_end - layout->used > layout->gap_end - layout->gap_start) {
        layout->gap_start = layout->used;
        layout->gap_end = gap_end;
    }
    return layout->used = distance;
}

static void lay_out(struct thread_locals *locals, const struct modules *modules)
{
    struct layout layout = {0};
    vector_for_each (image, &modules->images) {
        const struct binary_tls *tls = binary_tls(modules_binary(modules, image->module));
        if (tls->bytes && image->died == UINT64_MAX)
            vector_push(&locals->blocks, {image->module, place_block(&layout, tls), tls->bytes});
    }
}

void thread_locals_set(struct thread_locals *locals, struct object_map *map, uint32_t thread,
                       uint64_t pointer)
{
    if (locals->pointers.count == 0)
        lay_out(locals, map->statics.modules);
    vector_resize(&locals->pointers, max(locals->pointers.count, thread + 1));
    uint64_t old = locals->pointers.items[thread];
    locals->pointers.items[thread] = pointer;
    vector_for_each (block, &locals->blocks) {
        if (old) {
            uint64_t start = old - block->distance;
            object_map_erase(map, LAYER_THREAD_LOCAL, start, start + block->bytes);
            statics_count_thread_locals(&map->statics, block->module, false);
        }
        if (pointer) {
            uint64_t start = pointer - block->distance;
            object_map_add(map, LAYER_THREAD_LOCAL,
                           (struct range){start, start + block->bytes, block->module, 0});
            statics_count_thread_locals(&map->statics, block->module, true);
        }
    }
}

void thread_locals_deinit(struct thread_locals *locals)
{
    vector_free(&locals->blocks);
    vector_free(&locals->pointers);
}
