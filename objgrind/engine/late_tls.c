#include "objgrind/engine/late_tls.h"

enum {
    MALLOC_ALIGNMENT = 16
};

static bool has_copies_of(const struct modules *modules, uint32_t module, uint64_t bytes)
{
    const struct binary_tls *tls = binary_tls(modules_binary(modules, module));
    return tls->bytes &&
           bytes == tls->bytes + (tls->alignment > MALLOC_ALIGNMENT ? tls->alignment : 0);
}

/* Code may use another library's variables, which only their size tells. 0 if it does not. */
static uint32_t owning_module(const struct modules *modules, uint32_t user, uint64_t bytes)
{
    if (has_copies_of(modules, user, bytes))
        return user;
    uint32_t found = 0, count = 0;
    vector_for_each (image, &modules->images) {
        if (image->died == UINT64_MAX && has_copies_of(modules, image->module, bytes)) {
            found = image->module;
            count++;
        }
    }
    return count == 1 ? found : 0;
}

static struct range copy_in(const struct object_map *map, uint32_t module, uint64_t block)
{
    const struct binary_tls *tls = binary_tls(modules_binary(map->statics.modules, module));
    uint64_t start = round_up(block, max(tls->alignment, 1));
    return (struct range){start, start + tls->bytes, module, 0};
}

bool late_tls_add(struct late_tls *tls, struct object_map *map, uint32_t user, uint64_t address,
                  uint64_t bytes)
{
    uint32_t module = owning_module(map->statics.modules, user, bytes);
    if (!module)
        return false;
    index_map_put(&tls->modules, address, module);
    object_map_add(map, LAYER_THREAD_LOCAL, copy_in(map, module, address));
    statics_count_thread_locals(&map->statics, module, true);
    return true;
}

void late_tls_remove(struct late_tls *tls, struct object_map *map, uint64_t address)
{
    uint32_t module = index_map_get(&tls->modules, address);
    if (module == NO_INDEX)
        return;
    index_map_remove(&tls->modules, address);
    struct range copy = copy_in(map, module, address);
    object_map_erase(map, LAYER_THREAD_LOCAL, copy.start, copy.end);
    statics_count_thread_locals(&map->statics, module, false);
}

void late_tls_deinit(struct late_tls *tls)
{
    index_map_deinit(&tls->modules);
}
