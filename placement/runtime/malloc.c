/* The C allocation functions. What the plan does not name goes on to the program's allocator. */
#include <errno.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>

#include "placement/runtime/contexts.h"
#include "placement/runtime/heap.h"

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's are reserved names */

ALWAYS_INLINE void *allocate_if_planned(const struct frame *frame, size_t bytes, size_t alignment,
                                        bool zeroed)
{
    uint32_t object = planned_object(frame, bytes);
    return likely(object == NO_INDEX) ? NULL : heap_allocate(object, bytes, alignment, zeroed);
}

EXPORTED void *malloc(size_t bytes)
{
    return allocate_if_planned(THIS_FRAME, bytes, USUAL_ALIGNMENT, false) ?: next.malloc(bytes);
}

static size_t product_or_most(size_t count, size_t size)
{
    size_t bytes;
    return __builtin_mul_overflow(count, size, &bytes) ? SIZE_MAX : bytes;
}

EXPORTED void *calloc(size_t count, size_t size)
{
    return allocate_if_planned(THIS_FRAME, product_or_most(count, size), USUAL_ALIGNMENT, true)
               ?: next.calloc(count, size);
}

EXPORTED void *memalign(size_t alignment, size_t bytes)
{
    return allocate_if_planned(THIS_FRAME, bytes, alignment, false)
               ?: next.memalign(alignment, bytes);
}

EXPORTED void *aligned_alloc(size_t alignment, size_t bytes)
{
    return allocate_if_planned(THIS_FRAME, bytes, alignment, false)
               ?: next.aligned_alloc(alignment, bytes);
}

EXPORTED int posix_memalign(void **result, size_t alignment, size_t bytes)
{
    void *block =
        allocate_if_planned(THIS_FRAME, bytes, alignment < sizeof(void *) ? 0 : alignment, false);
    if (!block)
        return next.posix_memalign(result, alignment, bytes);
    *result = block;
    return 0;
}

EXPORTED void *valloc(size_t bytes)
{
    return allocate_if_planned(THIS_FRAME, bytes, PAGE_BYTES, false)
               ?: next.memalign(PAGE_BYTES, bytes);
}

EXPORTED void *pvalloc(size_t bytes)
{
    bytes = max(bytes, round_up(bytes, PAGE_BYTES));
    return allocate_if_planned(THIS_FRAME, bytes, PAGE_BYTES, false)
               ?: next.memalign(PAGE_BYTES, bytes);
}

EXPORTED void free(void *block)
{
    if (unlikely(is_planned_block(block))) {
        heap_free(block);
        return;
    }
    process_ensure_started();
    next.free(block);
}

/* C23's, which a newer libc or another allocator would not pass to our free. */
EXPORTED void free_sized(void *block, size_t bytes);
EXPORTED void free_aligned_sized(void *block, size_t alignment, size_t bytes);

void free_sized(void *block, size_t bytes)
{
    (void)bytes;
    free(block);
}

void free_aligned_sized(void *block, size_t alignment, size_t bytes)
{
    (void)alignment, (void)bytes;
    free(block);
}

/* As in a profile: a block that is resized stays its object, but for a small one that grows large.
 */
static uint32_t object_after_resizing(const struct frame *frame, void *block, size_t bytes)
{
    uint32_t object = slab_of(block)->region.object;
    uint64_t large = plan.header->large_bytes;
    if (bytes < large || heap_usable_bytes(block) >= 2 * large)
        return object;
    uint32_t owner = planned_object(frame, bytes);
    return owner == NO_INDEX && plan.objects[object].planned_bytes >= large ? object : owner;
}

static void *move_block(void *moved, void *block, size_t bytes)
{
    if (moved) {
        size_t room = malloc_usable_size(block);
        memcpy(moved, block, min(bytes, room));
        free(block);
    }
    return moved;
}

NEVER_INLINE static void *resize_planned(const struct frame *frame, void *block, size_t bytes)
{
    if (!bytes) {
        heap_free(block);
        return NULL;
    }
    uint32_t object = object_after_resizing(frame, block, bytes);
    size_t room = heap_usable_bytes(block);
    if (object == slab_of(block)->region.object && bytes <= room && bytes > room / 4)
        return block;
    void *moved = object == NO_INDEX ? NULL : heap_allocate(object, bytes, USUAL_ALIGNMENT, false);
    return move_block(moved ?: next.malloc(bytes), block, bytes);
}

ALWAYS_INLINE void *resize(const struct frame *frame, void *block, size_t bytes)
{
    if (unlikely(is_planned_block(block))) {
        /* No tail call, which would give up the frame. */
        void *volatile resized = resize_planned(frame, block, bytes);
        return resized;
    }
    bool may_join = !block || (plan.header && bytes && bytes >= plan.header->large_bytes);
    void *fresh = may_join ? allocate_if_planned(frame, bytes, USUAL_ALIGNMENT, false) : NULL;
    if (likely(!fresh))
        return next.realloc(block, bytes);
    return block ? move_block(fresh, block, bytes) : fresh;
}

EXPORTED void *realloc(void *block, size_t bytes)
{
    return resize(THIS_FRAME, block, bytes);
}

EXPORTED void *reallocarray(void *block, size_t count, size_t size)
{
    return resize(THIS_FRAME, block, product_or_most(count, size));
}

EXPORTED size_t malloc_usable_size(void *block)
{
    process_ensure_started();
    return is_planned_block(block) ? heap_usable_bytes(block) : next.malloc_usable_size(block);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
