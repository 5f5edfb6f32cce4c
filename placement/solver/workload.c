#include "placement/solver/workload.h"

#include <fnmatch.h>

struct workload_object *workload_object(struct workload *workload, const char *name)
{
    uint32_t index = string_table_add(&workload->names, name);
    if (index == workload->objects.count)
        vector_push(&workload->objects,
                    (struct workload_object){.name = workload->names.strings.items[index],
                                             .died = FOREVER,
                                             .pin = NO_INDEX,
                                             .symbol.module = NO_INDEX});
    return &workload->objects.items[index];
}

void workload_object_grow(struct workload_object *object, uint64_t bytes, uint64_t page)
{
    object->bytes += bytes;
    object->pages += pages_for(bytes, page);
}

uint32_t workload_module(struct workload *workload, const char *path, const char *build_id)
{
    struct workload_module wanted = {string_table_intern(&workload->strings, path),
                                     string_table_intern(&workload->strings, build_id)};
    vector_for_each (module, &workload->modules) {
        if (module->build_id == wanted.build_id && (build_id || module->path == wanted.path))
            return module - workload->modules.items;
    }
    return vector_push(&workload->modules, wanted);
}

uint32_t workload_phase(struct workload *workload, const char *name)
{
    if (!workload->phases.count)
        vector_push(&workload->phases, {.name = START_PHASE_NAME});
    for (size_t i = START_PHASE + 1; i < workload->phases.count; i++) {
        if (strcmp(workload->phases.items[i].name, name) == 0)
            return i;
    }
    return vector_push(&workload->phases, {.name = string_table_intern(&workload->strings, name)});
}

const char *object_memories_text(struct arena *arena, const struct workload_object *object,
                                 const struct memories *memories, unsigned memory)
{
    unsigned used = object->stays.count ? 0 : 1U << memory;
    vector_for_each (stay, &object->stays)
        used |= 1U << stay->memory;
    const char *text = memories->list[__builtin_ctz(used)].name;
    while ((used &= used - 1))
        text = arena_format(arena, "%s+%s", text, memories->list[__builtin_ctz(used)].name);
    return text;
}

bool object_is_movable(const struct workload_object *object)
{
    return object->kind == OBJECT_HEAP || object->kind == OBJECT_STATIC || object->frames.count;
}

void workload_pin_immovable(struct workload *workload, const struct memories *memories)
{
    uint64_t room = memory_pages(memories, memories->default_memory);
    vector_for_each (object, &workload->objects) {
        if (object->pin == memories->default_memory)
            room -= min(room, object->pages);
    }
    vector_for_each (object, &workload->objects) {
        if (!object_is_movable(object) && object->pin == NO_INDEX && object->pages <= room) {
            object->pin = memories->default_memory;
            room -= object->pages;
        }
    }
}

struct error *workload_pin(struct workload *workload, const struct memories *memories,
                           const char *request)
{
    const char *equals = strrchr(request, '=');
    if (!equals)
        return error_new("'%s' is not OBJECT=MEMORY", request);
    unsigned memory;
    TRY(memories_find(memories, equals + 1, &memory));
    AUTO_FREE char *pattern = xformat("%.*s", (int)(equals - request), request);
    bool is_name = string_table_find(&workload->names, pattern) != NO_INDEX, matched = false;
    vector_for_each (object, &workload->objects) {
        if ((is_name ? strcmp(pattern, object->name) : fnmatch(pattern, object->name, 0)) == 0) {
            object->pin = memory;
            matched = true;
        }
    }
    return matched ? NULL : error_new("no object is named '%s'", pattern);
}

void workload_forget_lifetimes(struct workload *workload)
{
    vector_for_each (object, &workload->objects) {
        object->born = 0;
        object->died = FOREVER;
    }
}

void workload_deinit(struct workload *workload)
{
    vector_for_each (object, &workload->objects) {
        vector_free(&object->frames);
        vector_free(&object->heat);
        vector_free(&object->stays);
        vector_free(&object->offsets);
    }
    vector_free(&workload->phases);
    vector_free(&workload->transitions);
    vector_free(&workload->objects);
    vector_free(&workload->modules);
    string_table_deinit(&workload->names);
    string_table_deinit(&workload->strings);
}
