#include "objgrind/engine/object_map.h"

void object_map_init(struct object_map *map, struct objects *objects, struct modules *modules)
{
    *map = (struct object_map){.objects = objects, .statics = {modules, objects}};
    object_cache_init(&map->cache);
}

void object_map_deinit(struct object_map *map)
{
    for (unsigned layer = 0; layer < LAYER_COUNT; layer++)
        range_set_deinit(&map->layers[layer]);
    statics_deinit(&map->statics);
    object_cache_deinit(&map->cache);
}

static bool find_in_images(struct object_map *map, uint64_t address, struct span *span)
{
    struct modules *modules = map->statics.modules;
    const struct range *range = range_set_find(&modules->loaded, address, &span->low, &span->high);
    if (range)
        statics_find(&map->statics, &modules->images.items[range->value], address, span);
    return range;
}

/* Looks in `first` and the layers below it. Gives the range that decided, if a layer did. */
static const struct range *search(struct object_map *map, enum layer first, uint64_t address,
                                  struct span *span)
{
    *span = (struct span){OTHER_OBJECT, 0, UINT64_MAX};
    for (enum layer layer = first; layer < LAYER_COUNT; layer++) {
        if (layer == LAYER_STACK && find_in_images(map, address, span))
            return NULL;
        if (range_set_is_empty(&map->layers[layer]))
            continue;
        const struct range *range =
            range_set_find(&map->layers[layer], address, &span->low, &span->high);
        if (!range)
            continue;
        span->object = range->value;
        if (layer == LAYER_THREAD_LOCAL)
            statics_find_thread_local(&map->statics, range->value, range->start, address, span);
        return range;
    }
    return NULL;
}

struct span object_map_find(struct object_map *map, uint64_t address)
{
    struct span span;
    search(map, 0, address, &span);
    return span;
}

struct span object_map_find_stable(struct object_map *map, uint64_t address)
{
    struct span span;
    const struct range *range = search(map, 0, address, &span);
    const struct object *object = &map->objects->all.items[span.object];
    if (object->is_thread_stack)
        span.low = min(address, max(span.low, range->end - object->peak_bytes));
    return span;
}

uint32_t object_map_touch(struct object_map *map, uint64_t address)
{
    if (address >= map->last_far.low && address < map->last_far.high)
        return map->last_far.object;
    struct span span;
    const struct range *range = search(map, 0, address, &span);
    struct object *object = &map->objects->all.items[span.object];
    /* A stack is as large as the pages that it has reached, whatever was set aside for it. */
    if (object->is_thread_stack)
        object->peak_bytes = max(object->peak_bytes, range->end - (address & ~PAGE_OFFSET_MASK));
    else if (span.low >= NEAR_ADDRESS_LIMIT)
        map->last_far = span;
    bool byte_granules = object->module != NO_INDEX && object->kind != OBJECT_STACK;
    object_cache_learn(&map->cache, address, span, byte_granules);
    return span.object;
}

static void change_hands(struct object_map *map, struct span span)
{
    if (map->watcher.changed)
        map->watcher.changed(map->watcher.context, span.low, span.high);
    map->last_far.high = 0;
    object_cache_update(&map->cache, span);
}

void object_map_forget(struct object_map *map, uint64_t start, uint64_t end)
{
    change_hands(map, (struct span){UNKNOWN_OBJECT, start, end});
}

/* Spares the cache a miss where nothing above `layer` can hide its range. */
static bool is_uncovered(struct object_map *map, enum layer layer, struct range range)
{
    for (enum layer above = 0; above < layer; above++) {
        if (range_set_is_empty(&map->layers[above]))
            continue;
        const struct range *next = range_set_next(&map->layers[above], range.start);
        if (next && next->start < range.end)
            return false;
    }
    return true;
}

static uint64_t bytes_of(enum layer layer, struct range range)
{
    return range.end - range.start - (layer == LAYER_HEAP ? range.tag : 0);
}

static bool has_size(enum layer layer)
{
    return layer != LAYER_THREAD_LOCAL && layer != LAYER_STACK;
}

static void release(struct object_map *map, enum layer layer, struct range range)
{
    if (has_size(layer))
        objects_shrink(map->objects, range.value, bytes_of(layer, range));
    if (layer == LAYER_HEAP)
        map->heap_bytes -= bytes_of(layer, range);
}

void object_map_erase(struct object_map *map, enum layer layer, uint64_t start, uint64_t end)
{
    struct range_set *set = &map->layers[layer];
    /* Only a mapping or a name can lose a part and live on. */
    bool in_parts = layer == LAYER_MAPPING || layer == LAYER_NAMED;
    for (const struct range *next; (next = range_set_next(set, start)) && next->start < end;) {
        struct range gone;
        if (!(in_parts ? range_set_cut(set, start, end, &gone)
                       : range_set_take(set, next->start, &gone)))
            return;
        release(map, layer, gone);
        object_map_forget(map, gone.start, gone.end);
    }
}

void object_map_add(struct object_map *map, enum layer layer, struct range range)
{
    if (range.start >= range.end)
        return;
    if (!range_set_add(&map->layers[layer], range)) {
        object_map_erase(map, layer, range.start, range.end);
        range_set_add(&map->layers[layer], range);
    }
    if (has_size(layer))
        objects_grow(map->objects, range.value, bytes_of(layer, range));
    if (layer == LAYER_HEAP)
        map->heap_bytes += bytes_of(layer, range);
    bool known = layer <= LAYER_HEAP && has_size(layer) && is_uncovered(map, layer, range);
    change_hands(map, (struct span){known ? range.value : UNKNOWN_OBJECT, range.start, range.end});
}

bool object_map_take(struct object_map *map, enum layer layer, uint64_t start, struct range *taken)
{
    if (!range_set_take(&map->layers[layer], start, taken))
        return false;
    release(map, layer, *taken);
    for (enum layer above = 0; above < layer; above++) {
        if (!range_set_is_empty(&map->layers[above]))
            object_map_erase(map, above, taken->start, taken->end);
    }
    /* An allocator writes to a block as it frees it, so the new owner is wanted at once. */
    struct span below;
    search(map, layer + 1, start, &below);
    uint32_t owner = below.high >= taken->end ? below.object : UNKNOWN_OBJECT;
    change_hands(map, (struct span){owner, taken->start, taken->end});
    return true;
}
