#include "placement/runtime/heap.h"

#include <pthread.h>
#include <string.h>
#include <sys/mman.h>

enum {
    /* Sizes are multiples of 16 up to 128, and then there are four for each power of two. */
    EVEN_CLASSES = 8,
    CLASS_COUNT = EVEN_CLASSES + 4 * (ZONE_BITS - 7),
    CACHE_LINE = 64,
    SMALLEST_SHIFTED_BYTES = 256,
    SMALLEST_SLAB_BYTES = 64 << 10,
    LARGEST_SLAB_BYTES = 64 << 20,
    /* From here up each block has a slab to itself, whose pages go back when it is freed. */
    LARGE_BLOCK_BYTES = 1 << 20,
};

/* One for each object. */
static struct heap {
    pthread_mutex_t lock;
    size_t blocks_shifted;
    struct pool {
        LIST_HEAD(, slab) with_room;
        size_t capacity;
    } pools[CLASS_COUNT];
} * heaps;
static size_t heap_count;

void heap_start(void)
{
    size_t count = plan.site_by_key.slots ? table_count(&plan, PART_OBJECTS) : 0;
    heaps = system_mmap(NULL, count * sizeof(*heaps), PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (heaps == MAP_FAILED)
        return;
    heap_count = count;
    slabs_start();
}

/* Rounds `bytes` up to its class's size. */
static unsigned size_class(size_t *bytes)
{
    size_t last = max(*bytes, 1) - 1;
    unsigned bits = last < 128 ? 4 : 61 - __builtin_clzl(last);
    *bytes = ((last >> bits) + 1) << bits;
    return 4 * (bits - 4) + (last >> bits);
}

/* Each slab doubles the pool, so few are needed. */
static struct slab *grow_pool(struct pool *pool, uint32_t object, size_t block_bytes)
{
    size_t bytes = min(max(pool->capacity * block_bytes, SMALLEST_SLAB_BYTES), LARGEST_SLAB_BYTES);
    bool alone = block_bytes >= LARGE_BLOCK_BYTES || plan.objects[object].is_split;
    struct slab *slab = slab_obtain(object, block_bytes, alone ? 1 : max(bytes / block_bytes, 1));
    if (slab) {
        slab->pool = pool;
        pool->capacity += slab->capacity;
        LIST_INSERT_HEAD(&pool->with_room, slab, link);
    }
    return slab;
}

static char *take_block(struct slab *slab, bool *is_fresh)
{
    char *block = slab->free_blocks;
    *is_fresh = !block;
    if (block)
        slab->free_blocks = *(void **)block;
    else
        block = (char *)slab->region.origin + slab->ever_used++ * slab->block_bytes;
    if (++slab->live == slab->capacity)
        LIST_REMOVE(slab, link);
    return block;
}

static char *allocate_in(uint32_t object, size_t bytes, bool *is_fresh)
{
    struct heap *heap = &heaps[object];
    struct pool *pool = &heap->pools[size_class(&bytes)];
    /* Or neighbours would all begin in a few cache sets. */
    bytes += bytes >= 1024 ? CACHE_LINE : 0;
    pthread_mutex_lock(&heap->lock);
    struct slab *slab = LIST_FIRST(&pool->with_room) ?: grow_pool(pool, object, bytes);
    char *block = slab ? take_block(slab, is_fresh) : NULL;
    pthread_mutex_unlock(&heap->lock);
    return block;
}

static size_t next_offset(uint32_t index)
{
    const struct table_object *object = &plan.objects[index];
    size_t turn = count_shared(heaps[index].blocks_shifted, 1) % object->offset_count;
    return plan.offsets[object->first_offset + turn];
}

void *heap_allocate(uint32_t index, size_t bytes, size_t alignment, bool zeroed)
{
    struct table_object *object = &plan.objects[index];
    size_t largest = 1UL << (ZONE_BITS - 2);
    if (bytes > largest || alignment > largest || !alignment || alignment & (alignment - 1))
        return NULL;
    /* A small block is not worth the gap, and the alignment that was asked for comes first. */
    bool shifts = object->period >= alignment && bytes >= SMALLEST_SHIFTED_BYTES && heap_count;
    size_t period = shifts ? object->period : max(alignment, USUAL_ALIGNMENT);
    size_t offset = shifts ? next_offset(index) & -alignment : 0;
    bool is_fresh;
    char *block =
        heap_count ? allocate_in(index, max(bytes, 1) + period - USUAL_ALIGNMENT, &is_fresh) : NULL;
    if (!block) {
        count_shared(object->blocks_turned_away, 1);
        return NULL;
    }
    count_shared(object->blocks, 1);
    count_shared(object->bytes, bytes);
    block += (offset - (uintptr_t)block) & (period - 1);
    return zeroed && !is_fresh ? memset(block, 0, bytes) : block;
}

/* An aligned or shifted block begins inside the one that was taken for it. */
static size_t offset_in_block(const struct slab *slab, const void *block)
{
    return ((uintptr_t)block - slab->region.origin) % slab->block_bytes;
}

void heap_free(void *block)
{
    struct slab *slab = slab_of(block);
    void **whole = (void **)((char *)block - offset_in_block(slab, block));
    struct heap *heap = &heaps[slab->region.object];
    pthread_mutex_lock(&heap->lock);
    *whole = slab->free_blocks;
    slab->free_blocks = whole;
    if (slab->live-- == slab->capacity)
        LIST_INSERT_HEAD(&slab->pool->with_room, slab, link);
    if (!slab->live) {
        LIST_REMOVE(slab, link);
        slab->pool->capacity -= slab->capacity;
        slab_retire(slab);
    }
    pthread_mutex_unlock(&heap->lock);
}

size_t heap_usable_bytes(const void *block)
{
    const struct slab *slab = slab_of(block);
    return slab->block_bytes - offset_in_block(slab, block);
}

void heap_lock_all(void)
{
    for (size_t i = 0; i < heap_count; i++)
        pthread_mutex_lock(&heaps[i].lock);
}

void heap_unlock_all(void)
{
    for (size_t i = 0; i < heap_count; i++)
        pthread_mutex_unlock(&heaps[i].lock);
}
