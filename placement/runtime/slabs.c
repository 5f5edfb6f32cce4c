#include "placement/runtime/slabs.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

enum {
    /* Empty slabs keep their pages for a while, or a temporary in a loop would fault each time. */
    MAX_WARM_SLABS = 32,
    MAX_WARM_BYTES = 32 << 20,
    STAGGER_STEP = PAGE_BYTES + 64,
    STAGGER_PERIOD = 64 << 10,
};

#define UNBACKED (MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE)

uintptr_t zones_start, zones_bytes;
struct slab slabs[ZONE_COUNT][SLOTS_PER_ZONE];

/* All under the regions' lock. */
static struct zone {
    size_t slots_used;
    LIST_HEAD(, slab) unused;
} zones[ZONE_COUNT];
static struct slab *warm[MAX_WARM_SLABS + 1]; /* Oldest first */
static size_t warm_count, warm_bytes, slabs_made;

void slabs_start(void)
{
    size_t bytes = (size_t)ZONE_COUNT << ZONE_BITS;
    void *start = system_mmap(NULL, bytes, PROT_NONE, UNBACKED, -1, 0);
    zones_start = (uintptr_t)start;
    zones_bytes = start == MAP_FAILED ? 0 : bytes;
}

static size_t slab_bytes(const struct slab *slab)
{
    return slab->region.end - slab->region.start;
}

static struct slab *take_slot(size_t bytes)
{
    for (size_t i = 0; i < ZONE_COUNT; i++) {
        struct zone *zone = &zones[i];
        size_t bits = SMALLEST_SLOT_BITS + i;
        struct slab *slab = LIST_FIRST(&zone->unused);
        if (bytes > 1UL << bits)
            continue;
        if (slab) {
            LIST_REMOVE(slab, link);
            return slab;
        }
        if (zone->slots_used < min(1UL << (ZONE_BITS - bits), SLOTS_PER_ZONE)) {
            slab = &slabs[i][zone->slots_used];
            slab->region.start = zones_start + (i << ZONE_BITS) + (zone->slots_used++ << bits);
            return slab;
        }
    }
    return NULL;
}

static void give_slot_back(struct slab *slab)
{
    system_mmap((void *)slab->region.start, slab_bytes(slab), PROT_NONE, UNBACKED | MAP_FIXED, -1,
                0);
    LIST_INSERT_HEAD(&zones[(slab->region.start - zones_start) >> ZONE_BITS].unused, slab, link);
}

/* Slots are aligned alike, so blocks at their starts would all begin in the same cache set. */
static size_t next_stagger(const struct table_object *object)
{
    size_t stagger = slabs_made++ * STAGGER_STEP % STAGGER_PERIOD;
    return object->is_split ? stagger & -PAGE_BYTES : stagger;
}

static struct slab *make_slab(uint32_t object, size_t block_bytes, size_t capacity)
{
    size_t stagger = next_stagger(&plan.objects[object]);
    size_t bytes = round_up(stagger + block_bytes * capacity, PAGE_BYTES);
    struct slab *slab = zones_bytes ? take_slot(bytes) : NULL;
    if (!slab)
        return NULL;
    uintptr_t start = slab->region.start;
    *slab = (struct slab){.region = {.start = start,
                                     .end = start + bytes,
                                     .origin = start + stagger,
                                     .object = object},
                          .block_bytes = block_bytes,
                          .capacity = capacity};
    if (system_mmap((void *)start, bytes, PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == MAP_FAILED) {
        give_slot_back(slab);
        return NULL;
    }
    region_open(&slab->region);
    return slab;
}

static struct slab *take_warm(size_t index)
{
    struct slab *slab = warm[index];
    memmove(warm + index, warm + index + 1, (--warm_count - index) * sizeof(*warm));
    warm_bytes -= slab_bytes(slab);
    return slab;
}

struct slab *slab_obtain(uint32_t object, size_t block_bytes, size_t capacity)
{
    int saved_errno = errno;
    regions_lock();
    struct slab *slab = NULL;
    for (size_t i = warm_count; i-- > 0 && !slab;) {
        if (warm[i]->region.object == object && warm[i]->block_bytes == block_bytes)
            slab = take_warm(i);
    }
    slab = slab ?: make_slab(object, block_bytes, capacity);
    regions_unlock();
    errno = saved_errno;
    return slab;
}

static void release(struct slab *slab)
{
    region_close(&slab->region);
    give_slot_back(slab);
}

void slab_retire(struct slab *slab)
{
    regions_lock();
    if (slab_bytes(slab) > MAX_WARM_BYTES) {
        release(slab);
    } else {
        warm[warm_count++] = slab;
        warm_bytes += slab_bytes(slab);
    }
    while (warm_count > MAX_WARM_SLABS || warm_bytes > MAX_WARM_BYTES)
        release(take_warm(0));
    regions_unlock();
}
