/* Names the objects that are made of allocated blocks, and lists their allocation contexts. */
#include "objgrind/engine/catalogue.h"

static const struct allocation_context *context_at(const struct catalogue *catalogue,
                                                   uint32_t index)
{
    return &catalogue->space->sites.contexts.items[index];
}

/* Whether its keeper has no other object, so that the keeper's word for it is enough. */
static bool is_only_group(const struct allocation_sites *sites, const struct block_group *group)
{
    return sites->keepers.items[group->keeper].owned_groups <= 1;
}

/* Many small blocks that have come to share an object with one large array are not that array. */
static const struct block_holder *owner_of(const struct catalogue *catalogue,
                                           const struct block_group *group)
{
    const struct object *object = &catalogue->space->objects.all.items[group->object];
    const struct allocation_sites *sites = &catalogue->space->sites;
    bool is_shared = sites->keepers.items[group->keeper].shared_group == object->context &&
                     object->peak_bytes > 4 * group->largest_block;
    return group->has_owner && !is_shared ? context_at(catalogue, group->context)->owner : NULL;
}

/* "fopen() in main" */
static char *unheld_name(struct catalogue *catalogue, const struct allocation_context *context)
{
    struct allocation_sites *sites = &catalogue->space->sites;
    const struct block_holder *keeper = context->keeper;
    if (!keeper)
        return xformat("%s:heap", allocating_file(sites, context));
    while (context->depth > 1 && context->is_kept)
        context = context_at(catalogue, context->inner);
    const char *callee = allocation_context_function(sites, context);
    return context->is_kept ? xformat("block in %s", keeper->function)
                            : xformat("%s() in %s", callee, keeper->function);
}

static char *group_name(struct catalogue *catalogue, const struct block_group *group,
                        const struct profile_object *entry, const struct binary_type *type)
{
    const struct allocation_context *context = context_at(catalogue, group->context);
    const struct block_holder *keeper = context->keeper, *owner = owner_of(catalogue, group);
    bool is_record = type && (type->kind == BINARY_TYPE_STRUCT || type->kind == BINARY_TYPE_UNION);
    /* No one variable holds all the nodes of a list or tree. */
    if (is_record && keeper && !keeper->is_container && entry->bytes > group->largest_block &&
        (keeper->is_constructor ? !owner : !(owner ?: keeper)->is_element))
        return xstrdup(type->name);
    if (owner && owner->name)
        return xstrdup(owner->name);
    if (keeper && keeper->name && !(is_record && keeper->is_out_parameter))
        return xstrdup(keeper->name);
    return is_record ? xstrdup(type->name) : unheld_name(catalogue, context);
}

void catalogue_describe_blocks(struct catalogue *catalogue, const struct object *object,
                               struct profile_object *entry)
{
    struct allocation_sites *sites = &catalogue->space->sites;
    struct string_table *strings = &catalogue->profile->strings;
    const struct block_group *group = &sites->groups.items[object->context];
    const struct block_holder *keeper = context_at(catalogue, group->context)->keeper,
                              *owner = owner_of(catalogue, group);
    const struct binary_type *type = object_type(sites, group->object);
    AUTO_FREE char *name = group_name(catalogue, group, entry, type);
    entry->name = string_table_intern(strings, name);
    entry->type = string_table_intern(strings, type ? type->name : NULL);
    AUTO_FREE char *identity =
        xformat("%s %s", object_kind_name(object->kind), keeper ? (owner ?: keeper)->key : name);
    entry->identity = string_table_intern(strings, identity);
    if (!keeper)
        return;
    const struct block_holder *place =
        owner && (keeper->is_constructor || !is_only_group(sites, group)) ? owner : keeper;
    entry->site = catalogue_position(catalogue, place->site);
    entry->function = string_table_intern(strings, place->function);
}

static const char *member_name(const struct catalogue *catalogue, const struct block_group *group)
{
    const struct allocation_context *context = context_at(catalogue, group->context);
    if (!context->keeper)
        return NULL;
    return context->keeper->member ?: group->has_owner ? context->owner->member : NULL;
}

/* "Mesh::pressure" says more than "mesh.pressure", so long as there is only one. */
static void prefer_member_names(struct catalogue *catalogue)
{
    const struct allocation_sites *sites = &catalogue->space->sites;
    struct profile *profile = catalogue->profile;
    CLEANUP(index_map_deinit) struct index_map uses = {0};
    for (size_t pass = 0; pass < 2; pass++) {
        for (size_t i = 1; i < sites->groups.count; i++) {
            const char *member = member_name(catalogue, &sites->groups.items[i]);
            uint32_t index = index_map_get(&catalogue->objects, sites->groups.items[i].object);
            if (!member || index == NO_INDEX || sites->groups.items[i].object == OTHER_OBJECT)
                continue;
            uint32_t count = index_map_intern(&uses, (uintptr_t)member, 0);
            if (pass == 0)
                index_map_put(&uses, (uintptr_t)member, count + 1);
            else if (count == 1)
                profile->objects.items[index].name = string_table_intern(&profile->strings, member);
        }
    }
}

static void add_frames(struct catalogue *catalogue, const struct allocation_context *context,
                       uint32_t object, uint64_t least_bytes)
{
    if (!context->depth)
        return;
    add_frames(catalogue, context_at(catalogue, context->inner), object, least_bytes);
    struct profile *profile = catalogue->profile;
    struct modules *modules = &catalogue->space->modules;
    struct code_place place = context->return_address;
    struct profile_allocation_frame frame = {
        object,
        context->depth - 1,
        catalogue_module(catalogue, place.module),
        place.address,
        .least_bytes = least_bytes,
        .function = string_table_intern(
            &profile->strings, allocation_context_function(&catalogue->space->sites, context))};
    if (place.module != NO_FILE_MODULE && !is_runtime_library(modules, place.module))
        frame.source = catalogue_position(
            catalogue, binary_line_at(modules_binary(modules, place.module), place.address - 1));
    vector_push(&profile->allocation_frames, frame);
}

void catalogue_finish_blocks(struct catalogue *catalogue)
{
    const struct allocation_sites *sites = &catalogue->space->sites;
    vector_for_each (context, &sites->contexts) {
        for (unsigned is_large = 0; is_large < 2; is_large++) {
            uint32_t group = context->groups[is_large];
            if (group && !(is_large && group == context->groups[0]))
                add_frames(catalogue, context,
                           catalogue_object(catalogue, sites->groups.items[group].object),
                           is_large ? LARGE_BLOCK_BYTES : 0);
        }
    }
    prefer_member_names(catalogue);
}
