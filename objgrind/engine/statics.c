#include "objgrind/engine/statics.h"

#include "objgrind/base/search.h"

/* Whether [start, start + bytes) holds the address. Narrows the span to where that stays so. */
static bool narrow(struct span *span, uint64_t address, uint64_t start, uint64_t bytes)
{
    bool inside = address - start < bytes;
    if (inside || start <= address)
        span->low = max(span->low, inside ? start : start + bytes);
    if (inside || start > address)
        span->high = min(span->high, inside ? start + bytes : start);
    return inside;
}

static const struct binary_symbol *find_symbol(const struct binary_symbol *symbols, size_t count,
                                               uint64_t bias, uint64_t address, struct span *span)
{
    size_t above = partition_point(symbol, symbols, count, symbol->address + bias <= address);
    if (above < count)
        narrow(span, address, symbols[above].address + bias, symbols[above].bytes);
    if (above && narrow(span, address, symbols[above - 1].address + bias, symbols[above - 1].bytes))
        return &symbols[above - 1];
    return NULL;
}

uint32_t statics_object(struct statics *statics, enum object_kind kind, uint32_t module,
                        const struct binary_symbol *symbol)
{
    uint32_t index = index_map_get(&statics->by_origin, (uintptr_t)symbol);
    if (index != NO_INDEX)
        return index;
    index = objects_add(statics->objects, kind);
    if (index == OTHER_OBJECT)
        return index;
    statics->objects->all.items[index].module = module;
    statics->objects->all.items[index].symbol = symbol;
    if (kind == OBJECT_STATIC)
        objects_grow(statics->objects, index, symbol->bytes);
    index_map_put(&statics->by_origin, (uintptr_t)symbol, index);
    return index;
}

/* `origin` identifies the part. */
static uint32_t part_object(struct statics *statics, enum object_kind kind, uint32_t module,
                            const char *part, const void *origin, uint64_t bytes)
{
    uint32_t index = index_map_get(&statics->by_origin, (uintptr_t)origin);
    if (index != NO_INDEX)
        return index;
    AUTO_FREE char *name =
        xformat("%s:%s", basename(statics->modules->all.items[module].path), part);
    index = objects_named(statics->objects, kind, name);
    statics->objects->all.items[index].module = module;
    objects_grow(statics->objects, index, bytes);
    index_map_put(&statics->by_origin, (uintptr_t)origin, index);
    return index;
}

void statics_find(struct statics *statics, const struct image *image, uint64_t address,
                  struct span *span)
{
    struct binary *binary = modules_binary(statics->modules, image->module);
    const struct binary_symbol *symbols;
    size_t count = binary_data_symbols(binary, &symbols);
    const struct binary_symbol *symbol = find_symbol(symbols, count, image->bias, address, span);
    if (symbol) {
        count = binary_common_members(binary, symbol, &symbols);
        symbol = find_symbol(symbols, count, image->bias, address, span) ?: symbol;
        span->object = statics_object(statics, OBJECT_STATIC, image->module, symbol);
        return;
    }
    const struct binary_section *sections, *holder = NULL;
    count = binary_sections(binary, &sections);
    for (const struct binary_section *section = sections; section < sections + count; section++) {
        if (narrow(span, address, section->address + image->bias, section->bytes))
            holder = section;
    }
    span->object = holder
                       ? part_object(statics, OBJECT_STATIC, image->module, holder->name, holder,
                                     holder->bytes)
                       : part_object(statics, OBJECT_STATIC, image->module, "headers", binary, 0);
}

void statics_find_thread_local(struct statics *statics, uint32_t module, uint64_t block,
                               uint64_t address, struct span *span)
{
    const struct binary_symbol *symbols;
    size_t count = binary_tls_symbols(modules_binary(statics->modules, module), &symbols);
    const struct binary_symbol *symbol = find_symbol(symbols, count, block, address, span);
    const char *origin = statics->modules->all.items[module].path;
    span->object = symbol ? statics_object(statics, OBJECT_TLS, module, symbol)
                          : part_object(statics, OBJECT_TLS, module, ".tbss", origin, 0);
}

void statics_count_thread_locals(struct statics *statics, uint32_t module, bool is_born)
{
    const struct binary_symbol *symbols;
    size_t count = binary_tls_symbols(modules_binary(statics->modules, module), &symbols);
    for (const struct binary_symbol *symbol = symbols; count-- > 0; symbol++) {
        uint32_t object = statics_object(statics, OBJECT_TLS, module, symbol);
        (is_born ? objects_grow : objects_shrink)(statics->objects, object, symbol->bytes);
    }
}

void statics_deinit(struct statics *statics)
{
    index_map_deinit(&statics->by_origin);
}
