#include "objgrind/engine/address_space.h"

void address_space_init(struct address_space *space, const pattern_list *wrapper_functions)
{
    *space = (struct address_space){0};
    objects_init(&space->objects);
    modules_init(&space->modules);
    object_map_init(&space->map, &space->objects, &space->modules);
    space->sites = (struct allocation_sites){.modules = &space->modules,
                                             .objects = &space->objects,
                                             .wrapper_functions = wrapper_functions};
}

void address_space_deinit(struct address_space *space)
{
    allocation_sites_deinit(&space->sites);
    late_tls_deinit(&space->late_tls);
    object_map_deinit(&space->map);
    modules_deinit(&space->modules);
    objects_deinit(&space->objects);
    index_map_deinit(&space->pool_numbers);
    vector_for_each (pool, &space->pools)
        index_map_deinit(&pool->starts);
    vector_free(&space->pools);
    index_map_deinit(&space->remapped);
}

static void add(struct address_space *space, enum layer layer, uint64_t start, uint64_t bytes,
                uint32_t object, uint32_t tag)
{
    object_map_add(&space->map, layer, (struct range){start, start + bytes, object, tag});
}

static uint32_t mapping_object(struct address_space *space, const struct map_record *record,
                               struct call_chain *chain)
{
    if (record->flags & MAP_IS_ALLOCATORS)
        return ALLOCATOR_OBJECT;
    if (record->flags & MAP_IS_BREAK)
        return objects_named(&space->objects, OBJECT_MAPPING, "(brk heap)");
    if (record->path[0])
        return objects_named(&space->objects, OBJECT_MAPPING, basename(record->path));
    return allocation_sites_mapping(&space->sites, chain, record->bytes)
               ?: objects_named(&space->objects, OBJECT_MAPPING, "(anonymous)");
}

void address_space_map(struct address_space *space, const struct map_record *record,
                       struct call_chain *chain)
{
    add(space, LAYER_MAPPING, record->address, record->bytes, mapping_object(space, record, chain),
        0);
    struct range image;
    if (record->path[0] && record->flags & MAP_IS_EXECUTABLE &&
        modules_load(&space->modules, record->path, record->file_time, record->address,
                     record->file_offset, space->objects.clock, &image))
        object_map_forget(&space->map, image.start, image.end);
}

void address_space_unmap(struct address_space *space, uint64_t start, uint64_t bytes)
{
    const struct range *block = range_set_next(&space->map.layers[LAYER_HEAP], start);
    if (block && block->start < start + bytes)
        index_map_put(&space->remapped, block->start, block->value);
    modules_unload(&space->modules, start, start + bytes, space->objects.clock);
    for (enum layer layer = 0; layer < LAYER_COUNT; layer++)
        object_map_erase(&space->map, layer, start, start + bytes);
    object_map_forget(&space->map, start, start + bytes);
}

/* Ends the block that realloc was given. Gives its object, or NO_INDEX. */
static uint32_t take_replaced(struct address_space *space, uint64_t address)
{
    struct range old;
    if (object_map_take(&space->map, LAYER_HEAP, address, &old))
        return old.value;
    uint32_t object = index_map_get(&space->remapped, address);
    index_map_remove(&space->remapped, address);
    return object;
}

uint32_t address_space_claim(struct address_space *space, uint32_t context, uint64_t address,
                             uint64_t bytes)
{
    uint32_t user = space->sites.contexts.items[context].loader_user;
    if (unlikely(user) && late_tls_add(&space->late_tls, &space->map, user, address, bytes))
        return 0;
    return allocation_sites_object_in(&space->sites, context, bytes, OBJECT_HEAP);
}

static uint32_t object_of_block(struct address_space *space, const struct allocate_record *record,
                                struct call_chain *chain)
{
    /* An array that grows stays one object. */
    uint32_t old = record->replaces ? take_replaced(space, record->replaces) : NO_INDEX;
    if (old != NO_INDEX)
        return allocation_sites_resized(&space->sites, chain, record->bytes, old);
    uint32_t context = allocation_sites_context(
        &space->sites, chain, record->by_argument ? BLOCK_BY_ARGUMENT : BLOCK_RETURNED,
        record->bytes >= LARGE_BLOCK_BYTES);
    return address_space_claim(space, context, record->address, record->bytes);
}

void address_space_allocate(struct address_space *space, const struct allocate_record *record,
                            struct call_chain *chain)
{
    uint32_t object = object_of_block(space, record, chain);
    if (!object)
        return;
    uint64_t padded = round_up(max(record->bytes, 1), 8);
    add(space, LAYER_HEAP, record->address, padded, object, padded - record->bytes);

    uint64_t held = space->objects.all.items[ALLOCATOR_OBJECT].live_bytes;
    if (held > space->map.heap_bytes)
        space->allocator_overhead = max(space->allocator_overhead, held - space->map.heap_bytes);
}

void address_space_free(struct address_space *space, uint64_t address)
{
    struct range block;
    if (!object_map_take(&space->map, LAYER_HEAP, address, &block))
        late_tls_remove(&space->late_tls, &space->map, address);
}

static uint32_t pool_number(struct address_space *space, uint64_t pool)
{
    uint32_t number = index_map_intern(&space->pool_numbers, pool, space->pools.count);
    vector_resize(&space->pools, max(space->pools.count, number + 1));
    return number;
}

/* The block's tag is its pool. */
static void add_to_pool(struct address_space *space, struct range block)
{
    if (block.start >= block.end)
        return;
    object_map_add(&space->map, LAYER_POOL, block);
    index_map_put(&space->pools.items[block.tag].starts, block.start, 0);
}

static bool take_from_pool(struct address_space *space, uint64_t start, struct range *block)
{
    if (!object_map_take(&space->map, LAYER_POOL, start, block))
        return false;
    index_map_remove(&space->pools.items[block->tag].starts, start);
    return true;
}

/* Leaves the pool only what lies in [start, end). */
static void trim_pool(struct address_space *space, uint32_t pool, uint64_t start, uint64_t end)
{
    CLEANUP(index_map_deinit) struct index_map starts = space->pools.items[pool].starts;
    space->pools.items[pool].starts = (struct index_map){0};
    index_map_for_each (slot, &starts) {
        const struct range *known = range_set_next(&space->map.layers[LAYER_POOL], slot->key);
        if (!known || known->start != slot->key || known->tag != pool)
            continue;
        struct range block;
        if (known->start >= start && known->end <= end)
            index_map_put(&space->pools.items[pool].starts, known->start, 0);
        else if (take_from_pool(space, known->start, &block))
            add_to_pool(space, (struct range){max(block.start, start), min(block.end, end),
                                              block.value, pool});
    }
}

void address_space_pool(struct address_space *space, const struct pool_record *record,
                        struct call_chain *chain)
{
    uint32_t pool =
        pool_number(space, record->action == POOL_MOVE ? record->replaces : record->pool);
    uint32_t object = space->pools.items[pool].object;
    uint64_t end = record->address + record->bytes;
    struct range old;
    switch (record->action) {
    case POOL_ALLOCATE:
        if (!object)
            object = allocation_sites_object(&space->sites, chain, record->bytes, BLOCK_FROM_POOL);
        add_to_pool(space, (struct range){record->address, end, object, pool});
        break;
    case POOL_FREE:
        take_from_pool(space, record->address, &old);
        break;
    case POOL_RESIZE:
        if (take_from_pool(space, record->replaces, &old))
            add_to_pool(space, (struct range){record->address, end, old.value, pool});
        break;
    case POOL_TRIM:
        trim_pool(space, pool, record->address, end);
        break;
    case POOL_MOVE:
        index_map_remove(&space->pool_numbers, record->replaces);
        index_map_put(&space->pool_numbers, record->pool, pool);
        break;
    case POOL_NAME:
        space->pools.items[pool].object =
            record->name[0] ? objects_named(&space->objects, OBJECT_HEAP, record->name) : 0;
        break;
    default:
        break;
    }
}

void address_space_name(struct address_space *space, const struct name_record *record)
{
    object_map_erase(&space->map, LAYER_NAMED, record->address, record->address + record->bytes);
    if (!record->name[0])
        return;
    uint32_t beneath = object_map_find(&space->map, record->address).object;
    enum object_kind kind = space->objects.all.items[beneath].kind;
    add(space, LAYER_NAMED, record->address, record->bytes,
        objects_named(&space->objects, kind, record->name), 0);
}

void address_space_stack(struct address_space *space, uint32_t thread, uint64_t start,
                         uint64_t bytes)
{
    AUTO_FREE char *name =
        thread ? xformat("(stack of thread %u)", thread + 1) : xstrdup("(stack)");
    uint32_t object = objects_named(&space->objects, OBJECT_STACK, name);
    objects_grow(&space->objects, object, 0);
    space->objects.all.items[object].is_thread_stack = object != OTHER_OBJECT;
    add(space, LAYER_STACK, start, bytes, object, 0);
}
