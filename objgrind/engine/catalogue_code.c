#include "objgrind/engine/catalogue.h"

enum {
    STRETCH_BYTES = 64
};

void catalogue_deinit(struct catalogue *catalogue)
{
    index_map_deinit(&catalogue->modules);
    index_map_deinit(&catalogue->functions);
    index_map_deinit(&catalogue->loops);
    index_map_deinit(&catalogue->stretches);
    vector_free(&catalogue->instruction_by_byte);
    index_map_deinit(&catalogue->objects);
    index_map_deinit(&catalogue->files);
    vector_free(&catalogue->engine_objects);
}

struct source_position catalogue_position(struct catalogue *catalogue,
                                          struct binary_position position)
{
    if (!position.file)
        return (struct source_position){NULL, position.line};
    /* By pointer first, to spare hashing a long path for every instruction. */
    struct string_table *strings = &catalogue->profile->strings;
    uint32_t file = index_map_get(&catalogue->files, (uintptr_t)position.file);
    if (file == NO_INDEX) {
        file = string_table_add(strings, position.file);
        index_map_put(&catalogue->files, (uintptr_t)position.file, file);
    }
    return (struct source_position){strings->strings.items[file], position.line};
}

uint32_t catalogue_module(struct catalogue *catalogue, uint32_t module)
{
    struct profile *profile = catalogue->profile;
    uint32_t index = index_map_intern(&catalogue->modules, module, profile->modules.count);
    if (index < profile->modules.count)
        return index;
    const struct module *file = &catalogue->space->modules.all.items[module];
    struct profile_module entry = {.path = string_table_intern(&profile->strings, file->path)};
    if (file->binary) {
        entry.build_id = string_table_intern(&profile->strings, binary_build_id(file->binary));
        entry.has_debug_info = binary_has_debug_info(file->binary);
    }
    return vector_push(&profile->modules, entry);
}

uint32_t catalogue_function(struct catalogue *catalogue, uint32_t number)
{
    struct profile *profile = catalogue->profile;
    uint32_t index = index_map_intern(&catalogue->functions, number, profile->functions.count);
    if (index < profile->functions.count)
        return index;
    const struct modules *modules = &catalogue->space->modules;
    const struct function *function = &modules->functions.items[number];
    const struct binary_function *extent = function->extent;
    struct profile_function entry = {
        .name = string_table_intern(&profile->strings, modules_function_name(modules, number)),
        .module = catalogue_module(catalogue, function->module)};
    if (extent) {
        entry.symbol =
            extent->is_stub ? NULL : string_table_intern(&profile->strings, extent->symbol);
        entry.address = extent->address;
        entry.bytes = extent->bytes;
        entry.source = catalogue_position(
            catalogue, binary_function_source(modules_binary(modules, function->module), extent));
    }
    return vector_push(&profile->functions, entry);
}

static uint32_t catalogue_loop(struct catalogue *catalogue, uint32_t function,
                               const struct binary_loop *loop)
{
    if (!loop)
        return NO_INDEX;
    struct profile *profile = catalogue->profile;
    uint32_t index = index_map_get(&catalogue->loops, (uintptr_t)loop);
    if (index != NO_INDEX)
        return index;
    uint32_t parent = catalogue_loop(catalogue, function, loop->parent);
    index_map_put(&catalogue->loops, (uintptr_t)loop, profile->loops.count);
    return vector_push(&profile->loops,
                       {.function = function,
                        .parent = parent,
                        .owner = string_table_intern(&profile->strings, loop->owner),
                        .address = loop->address,
                        .source = catalogue_position(catalogue, loop->source)});
}

static uint64_t stretch_key(uint32_t module, uint64_t address)
{
    return (uint64_t)module << 48 ^ address / STRETCH_BYTES;
}

uint32_t catalogue_find_instruction(const struct catalogue *catalogue, uint32_t module,
                                    uint64_t address)
{
    uint32_t start = index_map_get(&catalogue->stretches, stretch_key(module, address));
    return start == NO_INDEX
               ? NO_INDEX
               : catalogue->instruction_by_byte.items[start + address % STRETCH_BYTES];
}

static uint32_t *instruction_slot(struct catalogue *catalogue, uint32_t module, uint64_t address)
{
    size_t end = catalogue->instruction_by_byte.count;
    uint32_t start = index_map_intern(&catalogue->stretches, stretch_key(module, address), end);
    if (start == end) {
        vector_resize(&catalogue->instruction_by_byte, end + STRETCH_BYTES);
        memset(&catalogue->instruction_by_byte.items[start], 0xff,
               STRETCH_BYTES * sizeof(uint32_t));
    }
    return &catalogue->instruction_by_byte.items[start + address % STRETCH_BYTES];
}

uint32_t catalogue_instruction(struct catalogue *catalogue, uint32_t function, uint64_t address)
{
    struct profile *profile = catalogue->profile;
    struct modules *modules = &catalogue->space->modules;
    uint32_t module = modules->functions.items[function].module;
    uint32_t *index = instruction_slot(catalogue, module, address);
    if (*index != NO_INDEX)
        return *index;
    *index = profile->instructions.count;
    struct profile_instruction entry = {
        .function = catalogue_function(catalogue, function), .loop = NO_INDEX, .address = address};
    struct binary *binary = modules_binary(modules, module);
    if (binary) {
        entry.loop = catalogue_loop(catalogue, entry.function, binary_loop_at(binary, address));
        entry.source = catalogue_position(catalogue, binary_line_at(binary, address));
    }
    return vector_push(&profile->instructions, entry);
}
