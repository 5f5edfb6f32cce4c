#include "objgrind/engine/objects.h"

void objects_init(struct objects *objects)
{
    *objects = (struct objects){0};
    objects_named(objects, OBJECT_OTHER, "(unknown)");
    objects_named(objects, OBJECT_OTHER, "(other)");
    objects_named(objects, OBJECT_ALLOCATOR, "(allocator)");
}

void objects_deinit(struct objects *objects)
{
    vector_free(&objects->all);
    string_table_deinit(&objects->names);
    index_map_deinit(&objects->by_name);
}

uint32_t objects_add(struct objects *objects, enum object_kind kind)
{
    if (objects->all.count == MAX_OBJECTS - 1)
        return OTHER_OBJECT;
    return vector_push(&objects->all, {.kind = kind, .module = NO_INDEX, .context = NO_INDEX});
}

uint32_t objects_named(struct objects *objects, enum object_kind kind, const char *name)
{
    uint32_t name_index = string_table_add(&objects->names, name);
    uint32_t index = index_map_get(&objects->by_name, key_pair(kind, name_index));
    if (index != NO_INDEX)
        return index;
    index = objects_add(objects, kind);
    if (!objects->all.items[index].name)
        objects->all.items[index].name = objects->names.strings.items[name_index];
    index_map_put(&objects->by_name, key_pair(kind, name_index), index);
    return index;
}
