/* A hash map from 64-bit keys to 32-bit indices. A zeroed map is empty. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "objgrind/base/attributes.h"

struct index_map_slot {
    uint64_t key;
    uint32_t index_plus_one; /* 0 in an empty slot */
} __attribute__((packed));

struct index_map {
    struct index_map_slot *slots;
    size_t count, capacity;
};

static inline uint64_t key_pair(uint32_t high, uint32_t low)
{
    return (uint64_t)high << 32 | low;
}

/* Folds `value` into `hash`. */
static inline uint64_t hash_mix(uint64_t hash, uint64_t value)
{
    unsigned __int128 product =
        (unsigned __int128)(hash ^ value ^ 0x2545f4914f6cdd1dULL) * 0x9e3779b97f4a7c15ULL;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* Folds a value that has no padding into `hash`. */
static inline uint64_t hash_bytes(uint64_t hash, const void *value, size_t bytes)
{
    hash = hash_mix(0, hash);
    for (size_t at = 0; at < bytes; at += sizeof(uint64_t)) {
        uint64_t word = 0;
        __builtin_memcpy(&word, (const char *)value + at, min(sizeof(word), bytes - at));
        hash = hash_mix(hash, word);
    }
    return hash;
}

static inline struct index_map_slot *index_map_probe(const struct index_map *map, uint64_t key)
{
    for (size_t position = hash_mix(0, key);; position++) {
        struct index_map_slot *slot = &map->slots[position & (map->capacity - 1)];
        if (slot->key == key || !slot->index_plus_one)
            return slot;
    }
}

/* The index stored under `key`, or NO_INDEX. */
static inline uint32_t index_map_get(const struct index_map *map, uint64_t key)
{
    return map->slots ? index_map_probe(map, key)->index_plus_one - 1 : NO_INDEX;
}

/* Declares `slot` as a pointer to each full slot in turn, in no order. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `slot` is a declarator */
#define index_map_for_each(slot, map)                                                              \
    for (const struct index_map_slot *slot = (map)->slots;                                         \
         slot && slot < (map)->slots + (map)->capacity; slot++)                                    \
        if (slot->index_plus_one)
/* NOLINTEND(bugprone-macro-parentheses) */

/* For a key that will be asked for soon, in a map too large for the caches. */
ALWAYS_INLINE void index_map_prefetch(const struct index_map *map, uint64_t key)
{
    if (map->slots)
        __builtin_prefetch(&map->slots[hash_mix(0, key) & (map->capacity - 1)]);
}

/* Makes room for `count` keys in all, which spares growing step by step. */
void index_map_reserve(struct index_map *map, size_t count);
/* Adds or replaces. `index` is not NO_INDEX. */
void index_map_put(struct index_map *map, uint64_t key, uint32_t index);
/* The index under `key`, after storing `fresh` there if there was none. */
uint32_t index_map_intern(struct index_map *map, uint64_t key, uint32_t fresh);
void index_map_remove(struct index_map *map, uint64_t key);
void index_map_deinit(struct index_map *map);
