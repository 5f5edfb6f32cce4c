#include "objgrind/engine/allocation_sites.h"

enum {
    MOST_OWNERS = 256 /* For one keeper, whose further blocks share an object */
};

uint32_t allocation_sites_context(struct allocation_sites *sites, struct call_chain *chain,
                                  enum block_source source, bool is_large)
{
    if (unlikely(!sites->contexts.count)) {
        allocation_contexts_init(sites);
        vector_resize(&sites->groups, 1);
    }
    uint32_t index = source;
    for (struct code_place place; chain->next(chain, &place);) {
        uint64_t key = hash_mix(hash_mix(0, key_pair(index, place.module)), place.address);
        uint32_t outer = index_map_get(&sites->context_by_key, key);
        if (unlikely(outer == NO_INDEX))
            index_map_put(&sites->context_by_key, key,
                          outer = allocation_context_add(sites, index, place));
        const struct allocation_context *context = &sites->contexts.items[index = outer];
        if (context->is_last || (context->is_kept && !is_large))
            break;
    }
    return index;
}

static uint64_t hash_key(const char *key, enum object_kind kind)
{
    return hash_mix(hash_mix(0, kind), (uintptr_t)key);
}

/* The number under a holder's keys, after storing `fresh` there if there was none. */
static uint32_t intern_holder(struct index_map *map, const struct block_holder *holder,
                              enum object_kind kind, uint32_t fresh)
{
    uint32_t number = index_map_intern(map, hash_key(holder->key, kind), fresh);
    if (holder->growth_key)
        index_map_put(map, hash_key(holder->growth_key, kind), number);
    return number;
}

/* Blocks that the run-time library takes for itself go by its file. */
static uint32_t keeper_of(struct allocation_sites *sites, uint32_t index, enum object_kind kind)
{
    const struct allocation_context *context = &sites->contexts.items[index];
    const struct block_holder library = {.key = allocating_file(sites, context)};
    uint32_t keeper = intern_holder(&sites->keeper_by_key, context->keeper ?: &library, kind,
                                    sites->keepers.count);
    vector_resize(&sites->keepers, max(sites->keepers.count, keeper + 1));
    return keeper;
}

static uint32_t add_group(struct allocation_sites *sites, uint32_t keeper, uint32_t context,
                          enum object_kind kind)
{
    uint32_t object = objects_add(sites->objects, kind);
    if (object != OTHER_OBJECT)
        sites->objects->all.items[object].context = sites->groups.count;
    return vector_push(&sites->groups, {object, keeper, context, .typed_context = context});
}

/* Whether all that a group without an owner holds is the array that this block replaces. */
static bool is_outgrown(const struct allocation_sites *sites, uint32_t index, uint64_t bytes)
{
    const struct block_group *group = &sites->groups.items[index];
    const struct object *object = &sites->objects->all.items[group->object];
    return index && !group->has_owner && object->peak_bytes <= 4 * bytes &&
           object->live_bytes <= 2 * group->largest_block && group->largest_block <= bytes &&
           (object->live_bytes || bytes < 4 * LARGE_BLOCK_BYTES);
}

static bool has_owner(const struct allocation_context *context)
{
    return context->owner && !context->owner->is_borrowed && !context->is_recursive;
}

/* 0 if the keeper has too many. `predecessor` is the group in which the array may have begun. */
static uint32_t owned_group(struct allocation_sites *sites, uint32_t context, enum object_kind kind,
                            uint64_t bytes, uint32_t predecessor)
{
    uint32_t number = keeper_of(sites, context, kind);
    struct block_keeper *keeper = &sites->keepers.items[number];
    const struct block_holder *owner = sites->contexts.items[context].owner;
    uint32_t group = index_map_get(&sites->group_by_owner, hash_key(owner->key, kind));
    if (group == NO_INDEX) {
        if (keeper->owned_groups == MOST_OWNERS)
            return 0;
        bool is_keeper = owner->key == sites->contexts.items[context].keeper->key;
        group = predecessor ?: keeper->shared_group;
        if (!is_outgrown(sites, group, bytes) &&
            !(is_keeper && group && !predecessor && !sites->groups.items[group].has_owner))
            group = add_group(sites, number, context, kind);
        if (is_keeper && !keeper->shared_group)
            keeper->shared_group = group;
        sites->groups.items[group].context = context;
        sites->groups.items[group].has_owner = true;
        intern_holder(&sites->group_by_owner, owner, kind, group);
    }
    if (group != keeper->first_owned_group)
        keeper->owned_groups++;
    keeper->first_owned_group = keeper->first_owned_group ?: group;
    return group;
}

static uint32_t choose_group(struct allocation_sites *sites, uint32_t index, enum object_kind kind,
                             uint64_t bytes)
{
    const struct allocation_context *context = &sites->contexts.items[index];
    bool is_large = bytes >= LARGE_BLOCK_BYTES;
    /* A variable that is the block's keeper and its owner is one object at every size. */
    bool is_owned = has_owner(context) &&
                    (is_large || (context->is_last && context->owner->key == context->keeper->key));
    uint32_t group = is_owned ? owned_group(sites, index, kind, bytes, 0) : 0;
    if (group)
        return group;
    uint32_t number = keeper_of(sites, index, kind);
    struct block_keeper *keeper = &sites->keepers.items[number];
    if (is_large && keeper->owned_groups == 1 && !context->is_recursive)
        return keeper->first_owned_group;
    if (!keeper->shared_group)
        keeper->shared_group = add_group(sites, number, index, kind);
    return keeper->shared_group;
}

static uint32_t count_block(struct allocation_sites *sites, uint32_t index, uint32_t number,
                            uint64_t bytes)
{
    struct allocation_context *contexts = sites->contexts.items;
    struct block_group *group = &sites->groups.items[number];
    contexts[index].bytes += bytes;
    if (contexts[index].bytes > contexts[group->typed_context].bytes) {
        if (contexts[index].element != contexts[group->typed_context].element)
            group->largest_typed_block = 0;
        group->typed_context = index;
    }
    if (contexts[index].element == contexts[group->typed_context].element)
        group->largest_typed_block = max(group->largest_typed_block, bytes);
    group->largest_block = max(group->largest_block, bytes);
    return group->object;
}

uint32_t allocation_sites_object_in(struct allocation_sites *sites, uint32_t index, uint64_t bytes,
                                    enum object_kind kind)
{
    bool is_large = bytes >= LARGE_BLOCK_BYTES;
    uint32_t *group = &sites->contexts.items[index].groups[is_large];
    if (unlikely(!*group))
        *group = choose_group(sites, index, kind, bytes);
    return count_block(sites, index, *group, bytes);
}

uint32_t allocation_sites_object(struct allocation_sites *sites, struct call_chain *chain,
                                 uint64_t bytes, enum block_source source)
{
    uint32_t context = allocation_sites_context(sites, chain, source, bytes >= LARGE_BLOCK_BYTES);
    return allocation_sites_object_in(sites, context, bytes,
                                      source == BLOCK_MAPPED ? OBJECT_MAPPING : OBJECT_HEAP);
}

/* A chain whose first address has been read already. */
struct resumed_chain {
    struct call_chain chain, *rest;
    struct code_place first;
    bool has_first;
};

static bool resume(struct call_chain *base, struct code_place *place)
{
    struct resumed_chain *chain = (struct resumed_chain *)base;
    if (!chain->has_first)
        return chain->rest->next(chain->rest, place);
    chain->has_first = false;
    *place = chain->first;
    return true;
}

uint32_t allocation_sites_mapping(struct allocation_sites *sites, struct call_chain *chain,
                                  uint64_t bytes)
{
    struct resumed_chain resumed = {{resume}, chain, .has_first = true};
    if (!chain->next(chain, &resumed.first) ||
        is_runtime_library(sites->modules, resumed.first.module))
        return 0;
    return allocation_sites_object(sites, &resumed.chain, bytes, BLOCK_MAPPED);
}

uint32_t allocation_sites_resized(struct allocation_sites *sites, struct call_chain *chain,
                                  uint64_t bytes, uint32_t object)
{
    uint32_t number = sites->objects->all.items[object].context;
    if (number == NO_INDEX)
        return object;
    struct block_group *group = &sites->groups.items[number];
    /* A small array moves out of a shared object, but not out of its own variable's. */
    const struct allocation_context *first = &sites->contexts.items[group->context];
    bool is_own = group->has_owner && first->owner->key == first->keeper->key;
    if (bytes >= LARGE_BLOCK_BYTES && !is_own &&
        sites->keepers.items[group->keeper].shared_group == number) {
        uint32_t index = allocation_sites_context(sites, chain, BLOCK_RETURNED, true);
        struct allocation_context *context = &sites->contexts.items[index];
        if (!context->groups[true] && has_owner(context))
            context->groups[true] = owned_group(sites, index, OBJECT_HEAP, bytes, number);
        if (context->groups[true] && has_owner(context))
            return count_block(sites, index, context->groups[true], bytes);
    }
    group->largest_block = max(group->largest_block, bytes);
    group->largest_typed_block = max(group->largest_typed_block, bytes);
    return object;
}

const struct binary_type *object_type(struct allocation_sites *sites, uint32_t number)
{
    const struct object *object = &sites->objects->all.items[number];
    if (object->symbol)
        return binary_symbol_variable(modules_binary(sites->modules, object->module),
                                      object->symbol)
            .layout;
    if (object->context == NO_INDEX)
        return NULL;
    const struct block_group *group = &sites->groups.items[object->context];
    const struct allocation_context *context = &sites->contexts.items[group->typed_context];
    const struct binary_type *element = context->element ?: context->likely_element;
    return element ? block_type(&sites->arena, element, group->largest_typed_block) : NULL;
}

void allocation_sites_deinit(struct allocation_sites *sites)
{
    vector_free(&sites->contexts);
    vector_free(&sites->groups);
    vector_free(&sites->keepers);
    vector_free(&sites->frames);
    index_map_deinit(&sites->context_by_key);
    index_map_deinit(&sites->frame_by_key);
    index_map_deinit(&sites->keeper_by_key);
    index_map_deinit(&sites->group_by_owner);
    allocation_reader_deinit(&sites->reader);
    arena_deinit(&sites->arena);
}
