#include "objgrind/engine/unique_names.h"

#include <inttypes.h>

static int by_claim(const void *left, const void *right)
{
    const struct profile_object *a = *(struct profile_object *const *)left;
    const struct profile_object *b = *(struct profile_object *const *)right;
    return compare_values(b->bytes, a->bytes) ?: compare_values(a->born, b->born) ?: compare_values(a, b);
}

static char *qualified_name(const struct profile *profile, const struct profile_object *object)
{
    if (object->site.file)
        return xformat("%s (%s:%" PRIu32 ")", object->name, basename(object->site.file),
                       object->site.line);
    if (object->module != NO_INDEX)
        return xformat("%s (%s)", object->name,
                       basename(profile->modules.items[object->module].path));
    return xstrdup(object->name);
}

void profile_make_names_unique(struct profile *profile)
{
    AUTO_VECTOR(struct profile_object *, order);
    vector_for_each (object, &profile->objects)
        vector_push(&order, object);
    vector_sort(&order, by_claim);

    /* Names are interned, so a pointer identifies one. The value is how often it was wanted. */
    CLEANUP(index_map_deinit) struct index_map taken = {0};
    AUTO_VECTOR(struct profile_object *, contested);
    vector_for_each (entry, &order) {
        if (index_map_get(&taken, (uintptr_t)(*entry)->name) != NO_INDEX)
            vector_push(&contested, *entry);
        index_map_put(&taken, (uintptr_t)(*entry)->name, 1);
    }
    vector_for_each (entry, &contested) {
        AUTO_FREE char *qualified = qualified_name(profile, *entry);
        const char *stem = string_table_intern(&profile->strings, qualified), *name = stem;
        while (index_map_get(&taken, (uintptr_t)name) != NO_INDEX) {
            uint32_t number = index_map_get(&taken, (uintptr_t)stem) + 1;
            index_map_put(&taken, (uintptr_t)stem, number);
            AUTO_FREE char *numbered = xformat("%s #%" PRIu32, stem, number);
            name = string_table_intern(&profile->strings, numbered);
        }
        index_map_put(&taken, (uintptr_t)name, 1);
        (*entry)->name = name;
    }
}
