/*
 * Walks the callers of an allocator, inside a user's program. Only the preloaded libraries have it.
 *
 * The compiler's unwinder takes a microsecond for each frame. So it is asked once for the shape of
 * the frame around each return address, and after that a frame costs one look-up.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "objgrind/base/attributes.h"

#pragma GCC visibility push(hidden)

/* What a function that keeps a frame pointer has there. The caller's stack is just above. */
struct frame {
    uintptr_t caller_bp, return_address;
};

#define THIS_FRAME ((const struct frame *)__builtin_frame_address(0))

/* A frame ends just above its own return address. All fits one word, so threads need no lock. */
union frame_shape {
    struct {
        uint64_t return_address : 47; /* Of a call that it makes */
        uint64_t is_from_bp : 1; /* `words` counts from there, and not from the stack pointer */
        uint64_t words : 13;     /* To its end, or one of the two below */
        uint64_t saved_bp : 3;   /* In words below its return address; 0 if it is unchanged */
    };
    uint64_t bits;
};

enum {
    IRREGULAR_FRAME = 0, /* Realigned, a signal's, very large, or in code without unwind tables */
    OUTERMOST_FRAME = (1 << 13) - 1,
    KNOWN_SHAPE_BITS = 14,
};

extern uint64_t known_shapes[1 << KNOWN_SHAPE_BITS];

static inline size_t shape_slot(uintptr_t return_address)
{
    return return_address * 0x9e3779b97f4a7c15 >> (64 - KNOWN_SHAPE_BITS);
}

/* Gives whether to go on. */
typedef bool caller_visitor(void *context, uintptr_t return_address);

union frame_shape find_shape(uintptr_t return_address);
/* Goes on with the frames above `sp`. */
void unwind_slowly(uintptr_t sp, caller_visitor *visit, void *context);
/* Call after dlclose, since other code may come to lie where the library was. */
void forget_shapes(void);

/* `frame` is that of the function which the program called, and which has not returned. */
ALWAYS_INLINE void visit_callers(const struct frame *frame, caller_visitor *visit, void *context)
{
    const uintptr_t *sp = (const uintptr_t *)(frame + 1);
    for (uintptr_t bp = frame->caller_bp; sp[-1] && visit(context, sp[-1]);) {
        union frame_shape shape = {
            .bits = __atomic_load_n(&known_shapes[shape_slot(sp[-1])], __ATOMIC_RELAXED)};
        if (unlikely(shape.return_address != sp[-1]))
            shape = find_shape(sp[-1]);
        if (unlikely(shape.words == IRREGULAR_FRAME))
            unwind_slowly((uintptr_t)sp, visit, context);
        if (shape.words == IRREGULAR_FRAME || shape.words == OUTERMOST_FRAME)
            return;
        sp = (shape.is_from_bp ? (const uintptr_t *)bp : sp) + shape.words;
        if (shape.saved_bp)
            bp = sp[-1 - (int)shape.saved_bp];
    }
}

#pragma GCC visibility pop
