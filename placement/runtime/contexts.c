#include "placement/runtime/contexts.h"

#include <dlfcn.h>
#include <unwind.h>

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

/* Follows one more frame. Gives its site, or NO_INDEX if no further frame can matter. */
ALWAYS_INLINE uint32_t descend(uint32_t *context, uintptr_t return_address)
{
    uint32_t site = site_at(return_address);
    uint32_t outer = site == NO_INDEX ? site : index_map_get(&plan.edges, key_pair(*context, site));
    if (outer == NO_INDEX)
        return NO_INDEX;
    *context = outer;
    return plan.contexts[outer].goes_on ? site : NO_INDEX;
}

struct unwinding {
    uintptr_t followed_sp; /* The frames up to this one have been followed */
    uint32_t context;
};

static _Unwind_Reason_Code follow_frame(struct _Unwind_Context *frame, void *argument)
{
    struct unwinding *unwinding = argument;
    if (_Unwind_GetCFA(frame) <= unwinding->followed_sp)
        return _URC_NO_REASON;
    bool goes_on = descend(&unwinding->context, _Unwind_GetIP(frame)) != NO_INDEX;
    return goes_on ? _URC_NO_REASON : _URC_END_OF_STACK;
}

/* The compiler's unwinder knows every kind of frame, but takes a microsecond and may allocate. */
NEVER_INLINE static uint32_t unwind_the_rest(uintptr_t sp, uint32_t context)
{
    static __thread bool busy __attribute__((tls_model("initial-exec")));
    struct unwinding unwinding = {sp, context};
    if (!busy) {
        busy = true;
        _Unwind_Backtrace(follow_frame, &unwinding);
        busy = false;
    }
    return unwinding.context;
}

uint32_t contexts_search(const struct frame *frame, size_t bytes)
{
    uintptr_t sp = (uintptr_t)(frame + 1), bp = frame->caller_bp;
    uint32_t context = ROOT_CONTEXT;
    for (uint32_t index; (index = descend(&context, ((uintptr_t *)sp)[-1])) != NO_INDEX;) {
        const struct table_site *site = &plan.sites[index];
        if (unlikely(site->base == FRAME_UNKNOWN)) {
            context = unwind_the_rest(sp, context);
            break;
        }
        sp = (site->base == FRAME_FROM_BP ? bp : sp) + site->end;
        if (site->saved_bp)
            bp = *(uintptr_t *)(sp + site->saved_bp);
    }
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
    return result;
}
