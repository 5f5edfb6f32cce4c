#include "objgrind/base/index_map.h"

#include "objgrind/base/memory.h"

void index_map_reserve(struct index_map *map, size_t count)
{
    if (2 * count <= map->capacity)
        return;
    struct index_map grown = {.count = map->count, .capacity = 16};
    while (grown.capacity < 2 * count)
        grown.capacity *= 2;
    grown.slots = xcalloc(grown.capacity, sizeof(*grown.slots));
    use_huge_pages_if_large(grown.slots, grown.capacity * sizeof(*grown.slots));
    for (size_t i = 0; i < map->capacity; i++) {
        if (map->slots[i].index_plus_one)
            *index_map_probe(&grown, map->slots[i].key) = map->slots[i];
    }
    free(map->slots);
    *map = grown;
}

static struct index_map_slot *claim(struct index_map *map, uint64_t key, uint32_t fresh)
{
    if (2 * map->count >= map->capacity)
        index_map_reserve(map, map->count + 1);
    struct index_map_slot *slot = index_map_probe(map, key);
    if (!slot->index_plus_one) {
        *slot = (struct index_map_slot){key, fresh + 1};
        map->count++;
    }
    return slot;
}

void index_map_put(struct index_map *map, uint64_t key, uint32_t index)
{
    claim(map, key, index)->index_plus_one = index + 1;
}

uint32_t index_map_intern(struct index_map *map, uint64_t key, uint32_t fresh)
{
    return claim(map, key, fresh)->index_plus_one - 1;
}

void index_map_remove(struct index_map *map, uint64_t key)
{
    if (index_map_get(map, key) == NO_INDEX)
        return;
    size_t mask = map->capacity - 1;
    size_t hole = index_map_probe(map, key) - map->slots;
    /* Pull back each later slot whose probe sequence passes through the hole. */
    for (size_t i = (hole + 1) & mask; map->slots[i].index_plus_one; i = (i + 1) & mask) {
        size_t home = hash_mix(0, map->slots[i].key) & mask;
        if (((i - home) & mask) >= ((i - hole) & mask)) {
            map->slots[hole] = map->slots[i];
            hole = i;
        }
    }
    map->slots[hole] = (struct index_map_slot){0};
    map->count--;
}

void index_map_deinit(struct index_map *map)
{
    free(map->slots);
    *map = (struct index_map){0};
}
