#include "objgrind/sampler/mappings.h"

#include <sys/stat.h>

enum {
    USUAL_STACK_BYTES = 8 << 20
};

void known_images_deinit(struct known_images *known)
{
    vector_free(&known->all);
    index_map_deinit(&known->by_file);
}

static bool has_no_caller(struct call_chain *chain, struct code_place *place)
{
    (void)chain, (void)place;
    return false;
}

static void add_called_mapping(struct address_space *space, const struct mapping *mapping,
                               uint64_t flags, struct call_chain *chain)
{
    size_t length = strlen(mapping->path) + 1;
    AUTO_FREE struct map_record *record = xcalloc(1, sizeof(*record) + length);
    *record =
        (struct map_record){mapping->address, mapping->bytes, mapping->file_offset, .flags = flags};
    memcpy(record->path, mapping->path, length);
    address_space_map(space, record, chain);
}

static void add_mapping(struct address_space *space, const struct mapping *mapping, uint64_t flags)
{
    add_called_mapping(space, mapping, flags, &(struct call_chain){has_no_caller});
}

void add_anonymous_mapping(struct address_space *space, uint64_t address, uint64_t bytes,
                           struct call_chain *chain)
{
    add_called_mapping(space, &(struct mapping){.address = address, .bytes = bytes, .path = ""}, 0,
                       chain);
}

/* Nothing reports dlclose: a library has gone when another file takes its place. */
static void unload_replaced(struct address_space *space, const struct mapping *mapping)
{
    struct modules *modules = &space->modules;
    for (uint64_t at = mapping->address, end = at + mapping->bytes; at < end;) {
        const struct range *range = range_set_next(&modules->loaded, at);
        if (!range || range->start >= end)
            return;
        at = range->end;
        const char *path = modules->all.items[modules->images.items[range->value].module].path;
        if (strcmp(basename(path), basename(mapping->path)) != 0)
            modules_unload(modules, range->start, range->end, space->objects.clock);
    }
}

static void load_again(struct address_space *space, const struct known_image *first,
                       uint64_t address)
{
    struct modules *modules = &space->modules;
    struct image image = modules->images.items[first->range.value];
    uint64_t shift = address - first->address;
    struct range range = {first->range.start + shift, first->range.end + shift,
                          modules->images.count, 0};
    if (range.start < range.end && range_set_add(&modules->loaded, range))
        vector_push(&modules->images,
                    {image.module, image.bias + shift, space->objects.clock, UINT64_MAX});
}

static void load_image(struct address_space *space, struct known_images *known,
                       const struct mapping *mapping)
{
    struct stat file;
    if (stat(mapping->path, &file) != 0)
        return;
    uint64_t key = hash_mix(hash_mix(hash_mix(0, file.st_dev), file.st_ino), mapping->file_offset);
    key = hash_mix(key, key_pair(file.st_mtim.tv_sec, file.st_mtim.tv_nsec));
    uint32_t index = index_map_get(&known->by_file, key);
    struct range range;
    if (index != NO_INDEX)
        load_again(space, &known->all.items[index], mapping->address);
    else if (modules_load(&space->modules, mapping->path, 0, mapping->address, mapping->file_offset,
                          space->objects.clock, &range))
        index_map_put(&known->by_file, key, vector_push(&known->all, {mapping->address, range}));
}

void add_kernel_mapping(struct address_space *space, struct known_images *known,
                        struct mapping mapping, bool has_heap_log)
{
    uint64_t end = mapping.address + mapping.bytes;
    if (end <= mapping.address)
        return;
    if (strcmp(mapping.path, "[stack]") == 0) {
        /* The kernel tells of growth only after the access that caused it. */
        uint64_t bytes = min(end, max(mapping.bytes, USUAL_STACK_BYTES));
        address_space_stack(space, 0, end - bytes, bytes);
    } else if (strcmp(mapping.path, "[heap]") == 0) {
        add_mapping(space, &mapping, has_heap_log ? MAP_IS_ALLOCATORS : MAP_IS_BREAK);
    } else if (strcmp(mapping.path, "//anon") != 0) {
        unload_replaced(space, &mapping);
        add_mapping(space, &mapping, 0);
        if (mapping.is_executable)
            load_image(space, known, &mapping);
    } else if (!has_heap_log) {
        add_anonymous_mapping(space, mapping.address, mapping.bytes,
                              &(struct call_chain){has_no_caller});
    }
}
