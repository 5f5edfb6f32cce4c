#include "objgrind/engine/allocation_sites.h"

static uint32_t context_at(struct allocation_sites *sites, uint32_t inner, struct code_place place)
{
    uint32_t fresh = sites->contexts.count;
    uint64_t key = hash_mix(key_pair(inner, place.module), hash_mix(0, place.address));
    uint32_t index = index_map_intern(&sites->context_by_key, key, fresh);
    if (index != fresh)
        return index;
    struct code_place call = {place.module, place.address - 1};
    const char *name =
        modules_function_name(sites->modules, modules_function_at(sites->modules, call));
    return vector_push(&sites->contexts,
                       {inner, place, patterns_match(sites->wrapper_functions, name, NULL), 0});
}

uint32_t allocation_sites_object(struct allocation_sites *sites, struct call_chain *chain,
                                 uint64_t bytes, bool by_argument)
{
    (void)bytes, (void)by_argument;
    uint32_t index = NO_INDEX;
    for (struct code_place place; (index == NO_INDEX || sites->contexts.items[index].passes_on) &&
                                  chain->next(chain, &place);)
        index = context_at(sites, index, place);
    struct allocation_context *context = &sites->contexts.items[index];
    if (!context->object) {
        context->object = objects_add(sites->objects, OBJECT_HEAP);
        sites->objects->all.items[context->object].context = index;
    }
    return context->object;
}

void allocation_sites_deinit(struct allocation_sites *sites)
{
    vector_free(&sites->contexts);
    index_map_deinit(&sites->context_by_key);
}
