#include "objgrind/engine/modules.h"

#include "objgrind/binary/instructions.h"
#include "objgrind/engine/archive.h"

enum {
    PAGE_BYTES = 4096
};

void modules_init(struct modules *modules)
{
    *modules = (struct modules){0};
    vector_push(&modules->all, {.path = xstrdup("(no file)"), .loose_code = NO_INDEX});
}

void modules_deinit(struct modules *modules)
{
    vector_for_each (module, &modules->all) {
        free(module->path);
        if (module->binary)
            binary_close(module->binary);
    }
    vector_free(&modules->all);
    vector_free(&modules->images);
    range_set_deinit(&modules->loaded);
    vector_free(&modules->functions);
    index_map_deinit(&modules->function_by_extent);
}

static bool is_same_build(const struct binary *a, const struct binary *b)
{
    const char *first = binary_build_id(a), *second = binary_build_id(b);
    return first && second ? strcmp(first, second) == 0
                           : first == second && binary_file_time(a) == binary_file_time(b);
}

/* NO_INDEX for a file that is not ELF, or has gone: its code then has no names. */
static uint32_t open_module(struct modules *modules, const char *path, int64_t file_time)
{
    struct binary *binary;
    struct error *error = modules->archive
                              ? archive_open(modules->archive, path, file_time, &binary)
                              : binary_open(path, &binary);
    if (error) {
        error_free(error);
        return NO_INDEX;
    }
    /* The engine runs behind the program, and another build may have taken the path since. */
    if (file_time && binary_file_time(binary) != file_time) {
        binary_close(binary);
        return NO_INDEX;
    }
    vector_for_each (module, &modules->all) {
        if (module->binary && strcmp(module->path, path) == 0 &&
            is_same_build(module->binary, binary)) {
            binary_close(binary);
            return module - modules->all.items;
        }
    }
    return vector_push(&modules->all, {xstrdup(path), binary, NO_INDEX});
}

bool modules_load(struct modules *modules, const char *path, int64_t file_time, uint64_t address,
                  uint64_t file_offset, uint64_t clock, struct range *range)
{
    if (modules_place(modules, address).module != NO_FILE_MODULE)
        return false;
    uint32_t module = open_module(modules, path, file_time);
    if (module == NO_INDEX)
        return false;
    const struct binary_segment *segments, *code = NULL;
    size_t count = binary_segments(modules_binary(modules, module), &segments);
    uint64_t low = UINT64_MAX, high = 0;
    for (const struct binary_segment *segment = segments; segment < segments + count; segment++) {
        low = min(low, segment->address);
        high = max(high, segment->address + segment->memory_bytes);
        if (segment->executable && file_offset >= segment->file_offset / PAGE_BYTES * PAGE_BYTES &&
            file_offset < segment->file_offset + segment->file_bytes)
            code = segment;
    }
    if (!code)
        return false;
    uint64_t bias = address - file_offset + code->file_offset - code->address;
    *range = (struct range){.start = bias + low, .end = bias + high};
    range->value = vector_push(&modules->images, {module, bias, clock, UINT64_MAX});
    return range->start < range->end && range_set_add(&modules->loaded, *range);
}

void modules_unload(struct modules *modules, uint64_t start, uint64_t end, uint64_t clock)
{
    for (struct range piece; range_set_cut(&modules->loaded, start, end, &piece);)
        modules->images.items[piece.value].died = clock;
}

struct code_place modules_place(struct modules *modules, uint64_t address)
{
    const struct range *range = range_set_next(&modules->loaded, address);
    if (!range || range->start > address)
        return (struct code_place){NO_FILE_MODULE, address};
    const struct image *image = &modules->images.items[range->value];
    return (struct code_place){image->module, address - image->bias};
}

uint32_t modules_function_at(struct modules *modules, struct code_place place)
{
    struct module *module = &modules->all.items[place.module];
    const struct binary_function *extent =
        module->binary ? binary_function_at(module->binary, place.address) : NULL;
    uint32_t fresh = modules->functions.count;
    if (!extent && module->loose_code == NO_INDEX)
        module->loose_code = fresh;
    uint32_t function =
        extent ? index_map_intern(&modules->function_by_extent, (uintptr_t)extent, fresh)
               : module->loose_code;
    if (function == fresh)
        vector_push(&modules->functions, {place.module, extent});
    return function;
}

const char *modules_function_name(const struct modules *modules, uint32_t index)
{
    const struct function *function = &modules->functions.items[index];
    if (!function->extent)
        return "(unknown)";
    return binary_function_name(modules_binary(modules, function->module), function->extent);
}

bool module_is_users_own(const struct module *module)
{
    /* Valgrind maps a library and a little of its tool into the program. */
    return module->binary && !binary_is_installed(module->binary) &&
           !strstr(basename(module->path), "-amd64-linux");
}
