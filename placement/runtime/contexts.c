#include "placement/runtime/contexts.h"

#include <dlfcn.h>

#include "placement/runtime/modules.h"

enum {
    MAX_PROBES = 8
};

uint64_t known_addresses[1 << KNOWN_ADDRESS_BITS];

NEVER_INLINE static uint32_t learn_site(uintptr_t return_address, uint64_t *known)
{
    process_ensure_started();
    uint32_t site = modules_find_site(return_address);
    __atomic_store_n(known, return_address << SITE_BITS | (site + 1), __ATOMIC_RELAXED);
    return site;
}

ALWAYS_INLINE uint32_t site_at(uintptr_t return_address)
{
    size_t slot = known_address_slot(return_address);
    for (unsigned probe = 0;; probe++) {
        uint64_t *known = &known_addresses[slot ^ probe % MAX_PROBES];
        uint64_t entry = __atomic_load_n(known, __ATOMIC_RELAXED);
        if (likely(entry >> SITE_BITS == return_address))
            return (uint16_t)entry - 1;
        if (!entry || probe == MAX_PROBES)
            return learn_site(return_address, known);
    }
}

/* Follows one more frame, and gives whether a further one can matter. */
static inline bool descend(void *argument, uintptr_t return_address)
{
    uint32_t *context = argument, site = site_at(return_address);
    uint32_t outer = site == NO_INDEX ? site : index_map_get(&plan.edges, key_pair(*context, site));
    if (outer == NO_INDEX)
        return false;
    *context = outer;
    return plan.contexts[outer].goes_on;
}

uint32_t contexts_search(const struct frame *frame, size_t bytes)
{
    uint32_t context = ROOT_CONTEXT;
    visit_callers(frame, descend, &context);
    if (context == ROOT_CONTEXT)
        return NO_INDEX;
    return plan.contexts[context].objects[bytes >= plan.header->large_bytes];
}

/* Other code may come to lie where the library was. */
EXPORTED int dlclose(void *handle)
{
    process_ensure_started();
    int result = next.dlclose(handle);
    for (size_t i = 0; i < ARRAY_SIZE(known_addresses); i++) {
        if (__atomic_load_n(&known_addresses[i], __ATOMIC_RELAXED))
            __atomic_store_n(&known_addresses[i], 0, __ATOMIC_RELAXED);
    }
    forget_shapes();
    return result;
}
