#include "objgrind/engine/catalogue.h"
#include "objgrind/engine/unique_names.h"

static void describe_symbol(struct catalogue *catalogue, const struct object *object,
                            struct profile_object *entry)
{
    struct string_table *strings = &catalogue->profile->strings;
    struct binary_variable variable = binary_symbol_variable(
        modules_binary(&catalogue->space->modules, object->module), object->symbol);
    entry->name = string_table_intern(strings, variable.name);
    entry->type = string_table_intern(strings, variable.type);
    entry->site = catalogue_position(catalogue, variable.source);
    entry->function = string_table_intern(strings, variable.function);
    entry->address = object->symbol->address;
}

/* A static lives from its module's first loading to its last unloading. */
static void set_module_lifetime(const struct address_space *space, uint32_t module,
                                struct profile_object *entry)
{
    entry->born = space->objects.clock;
    entry->died = 0;
    vector_for_each (image, &space->modules.images) {
        if (image->module != module)
            continue;
        entry->born = min(entry->born, image->born);
        entry->died = max(entry->died, min(image->died, space->objects.clock));
    }
}

/* The part of a section that no symbol covers is named "FILE:SECTION". */
static void describe_section(struct catalogue *catalogue, const struct object *object,
                             struct profile_object *entry)
{
    const struct binary_section *sections;
    size_t count =
        binary_sections(modules_binary(&catalogue->space->modules, object->module), &sections);
    const char *colon = strrchr(object->name, ':');
    for (size_t i = 0; colon && i < count; i++)
        if (strcmp(sections[i].name, colon + 1) == 0)
            entry->address = sections[i].address;
}

uint32_t catalogue_object(struct catalogue *catalogue, uint32_t number)
{
    struct profile *profile = catalogue->profile;
    uint32_t index = index_map_intern(&catalogue->objects, number, profile->objects.count);
    if (index < profile->objects.count)
        return index;
    const struct address_space *space = catalogue->space;
    const struct object *object = &space->objects.all.items[number];
    bool alive = object->live_bytes || !object->died;
    struct profile_object entry = {.name = string_table_intern(&profile->strings, object->name),
                                   .kind = object->kind,
                                   .module = NO_INDEX,
                                   .bytes = object->peak_bytes,
                                   .total_bytes = max(object->total_bytes, object->peak_bytes),
                                   .blocks = object->blocks,
                                   .born = object->born,
                                   .died = alive ? space->objects.clock : object->died};
    if (number == ALLOCATOR_OBJECT)
        entry.bytes = entry.total_bytes = space->allocator_overhead;
    if (object->module != NO_INDEX) {
        entry.module = catalogue_module(catalogue, object->module);
        if (object->kind == OBJECT_STATIC)
            set_module_lifetime(space, object->module, &entry);
    }
    if (object->symbol)
        describe_symbol(catalogue, object, &entry);
    else if (object->kind == OBJECT_STATIC && object->module != NO_INDEX)
        describe_section(catalogue, object, &entry);
    if (object->context != NO_INDEX)
        catalogue_describe_blocks(catalogue, object, &entry);
    vector_push(&catalogue->engine_objects, number);
    return vector_push(&profile->objects, entry);
}

void catalogue_finish(struct catalogue *catalogue)
{
    vector_for_each (object, &catalogue->space->objects.all) {
        if (object->kind == OBJECT_HEAP && object->blocks)
            catalogue_object(catalogue, object - catalogue->space->objects.all.items);
    }
    catalogue_finish_blocks(catalogue);
    profile_make_names_unique(catalogue->profile);
}
