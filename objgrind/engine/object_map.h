/* Which object owns each address now. Keeps the objects' live sizes as ranges come and go. */
#pragma once

#include "objgrind/engine/object_cache.h"

/* Where ranges overlap, the earlier layer wins. Loaded images lie just above LAYER_STACK. */
enum layer {
    LAYER_NAMED,
    LAYER_LOCAL,        /* Large arrays in stack frames */
    LAYER_POOL,         /* The tag is the pool's number */
    LAYER_THREAD_LOCAL, /* The value is a module, not an object */
    LAYER_HEAP,         /* The tag is the padding that makes the block whole granules */
    LAYER_STACK,
    LAYER_MAPPING,
    LAYER_COUNT,
};

/* Told of each range that changes hands. */
struct map_watcher {
    void (*changed)(void *context, uint64_t start, uint64_t end);
    void *context;
};

struct object_map {
    struct map_watcher watcher;
    struct objects *objects;
    struct statics statics;
    struct range_set layers[LAYER_COUNT];
    struct object_cache cache;
    struct span last_far; /* Of the last touch beyond the cache's reach */
    uint64_t heap_bytes;  /* In live blocks */
};

void object_map_init(struct object_map *map, struct objects *objects, struct modules *modules);
void object_map_deinit(struct object_map *map);

/* The owner of `address`, and a range around it with the same owner. */
struct span object_map_find(struct object_map *map, uint64_t address);
/* The same, but a stack's range covers only the pages that it is known to have reached. */
struct span object_map_find_stable(struct object_map *map, uint64_t address);
/* The owner of an address that the program has touched, after its cache did not know. */
uint32_t object_map_touch(struct object_map *map, uint64_t address);

/* The owner alone, from the cache if that knows. Unlike a touch, it teaches the cache nothing. */
static inline uint32_t object_map_owner(struct object_map *map, uint64_t address)
{
    uint32_t object = object_cache_get(map->cache, address);
    return likely(object != UNKNOWN_OBJECT) ? object : object_map_find(map, address).object;
}

/* A touch that asks `cache` first. That is the map's, which a loop can keep in registers. */
static inline uint32_t object_map_touched(struct object_map *map, struct object_cache cache,
                                          uint64_t address)
{
    uint32_t object = object_cache_get(cache, address);
    return likely(object != UNKNOWN_OBJECT) ? object : object_map_touch(map, address);
}

/* Replaces what the layer held there. An empty range is ignored. */
void object_map_add(struct object_map *map, enum layer layer, struct range range);
/* Removes the range that begins at `start`, if any, and what higher layers hold inside it. */
bool object_map_take(struct object_map *map, enum layer layer, uint64_t start, struct range *taken);
void object_map_erase(struct object_map *map, enum layer layer, uint64_t start, uint64_t end);
/* Call when an image has been loaded or unloaded there. */
void object_map_forget(struct object_map *map, uint64_t start, uint64_t end);
