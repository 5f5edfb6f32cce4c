/*
 * C++'s operators. A profile's contexts begin at their callers, so they cannot be left to call
 * malloc. All take up to three arguments in registers, and so pass on in one way.
 */
#include <dlfcn.h>
#include <stdlib.h>

#include "placement/runtime/contexts.h"
#include "placement/runtime/heap.h"

typedef void *operator_new(size_t bytes, size_t second, size_t third);
typedef void operator_delete(void *block, size_t second, size_t third);

/* A C program that loads C++ code has the C++ library only among that code's own dependencies. */
NEVER_INLINE static void *find_operator(const char *symbol, const struct frame *frame)
{
    void *found = dlsym(RTLD_NEXT, symbol);
    Dl_info caller;
    if (!found && dladdr((void *)frame->return_address, &caller)) {
        void *module = dlopen(caller.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
        found = module ? dlsym(module, symbol) : NULL;
    }
    dlerror();
    return found;
}

/* The caller may be no guide, after a tail call. Its blocks came from malloc all the same. */
static void delete_by_free(void *block, size_t second, size_t third)
{
    (void)second, (void)third;
    free(block);
}

#define NEW(symbol, alignment)                                                                     \
    EXPORTED operator_new symbol;                                                                  \
    void *symbol(size_t bytes, size_t second, size_t third)                                        \
    {                                                                                              \
        static operator_new *onward;                                                               \
        uint32_t object = planned_object(THIS_FRAME, bytes);                                       \
        void *block = object == NO_INDEX ? NULL : heap_allocate(object, bytes, alignment, false);  \
        if (unlikely(block))                                                                       \
            return block;                                                                          \
        if (unlikely(!onward) && !(onward = find_operator(#symbol, THIS_FRAME)))                   \
            return next.memalign(alignment, bytes);                                                \
        return onward(bytes, second, third);                                                       \
    }

#define DELETE(symbol)                                                                             \
    EXPORTED operator_delete symbol;                                                               \
    void symbol(void *block, size_t second, size_t third)                                          \
    {                                                                                              \
        static operator_delete *onward;                                                            \
        if (unlikely(!onward))                                                                     \
            onward = find_operator(#symbol, THIS_FRAME) ?: delete_by_free;                         \
        (is_planned_block(block) ? delete_by_free : onward)(block, second, third);                 \
    }

#define OPERATORS(new, delete)                                                                     \
    NEW(new, USUAL_ALIGNMENT)                                                                      \
    NEW(new##RKSt9nothrow_t, USUAL_ALIGNMENT)                                                      \
    NEW(new##St11align_val_t, second)                                                              \
    NEW(new##St11align_val_tRKSt9nothrow_t, second)                                                \
    DELETE(delete)                                                                                 \
    DELETE(delete##m)                                                                              \
    DELETE(delete##RKSt9nothrow_t)                                                                 \
    DELETE(delete##St11align_val_t)                                                                \
    DELETE(delete##mSt11align_val_t)                                                               \
    DELETE(delete##St11align_val_tRKSt9nothrow_t)

OPERATORS(_Znwm, _ZdlPv)
OPERATORS(_Znam, _ZdaPv)
