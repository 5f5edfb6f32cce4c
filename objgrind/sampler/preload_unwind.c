/*
 * Finds an allocation's callers. The compiler's unwinder takes microseconds, so it runs only to
 * learn the size of the frame that each return address lies in; after that a frame costs one
 * look-up.
 */
#include <unwind.h>

#include "objgrind/sampler/preload.h"

enum {
    TABLE_BITS = 16,
    ADDRESS_BITS = 47,
    /* Sizes are in words, and share a word with the address. */
    UNKNOWN_FRAME = 0,
    OUTERMOST_FRAME = (1 << (64 - ADDRESS_BITS)) - 2,
    VARYING_FRAME, /* By alloca or realignment; or too large */
};

static uint64_t frames[1 << TABLE_BITS];
static bool knows_frames;

/* Its own slot, or an empty one, or else one to replace. */
static uint64_t *slot_of(uint64_t address)
{
    size_t home = address * 0x9e3779b97f4a7c15ULL >> (64 - TABLE_BITS);
    for (size_t probe = 0; probe < 8; probe++) {
        uint64_t known = __atomic_load_n(&frames[home ^ probe], __ATOMIC_RELAXED);
        if (!known || known % (1ULL << ADDRESS_BITS) == address)
            return &frames[home ^ probe];
    }
    return &frames[home];
}

static uint64_t frame_words(uint64_t address)
{
    uint64_t known = __atomic_load_n(slot_of(address), __ATOMIC_RELAXED);
    return known % (1ULL << ADDRESS_BITS) == address ? known >> ADDRESS_BITS : UNKNOWN_FRAME;
}

static void learn_frame(uint64_t address, uint64_t words)
{
    uint64_t known = frame_words(address);
    if (known != words && !(address >> ADDRESS_BITS))
        __atomic_store_n(slot_of(address),
                         address | (known ? VARYING_FRAME : words) << ADDRESS_BITS,
                         __ATOMIC_RELAXED);
    __atomic_store_n(&knows_frames, true, __ATOMIC_RELAXED);
}

void forget_frames(void)
{
    if (!__atomic_exchange_n(&knows_frames, false, __ATOMIC_RELAXED))
        return;
    for (size_t i = 0; i < ARRAY_SIZE(frames); i++) {
        if (__atomic_load_n(&frames[i], __ATOMIC_RELAXED))
            __atomic_store_n(&frames[i], 0, __ATOMIC_RELAXED);
    }
}

struct walk {
    struct heap_log *log;
    uint64_t hash;
    uint64_t *addresses;
    unsigned depth;
    const uint64_t *slot; /* Of the last address */
    bool is_whole;
};

ALWAYS_INLINE void add_address(struct walk *walk, uint64_t address)
{
    walk->addresses[walk->depth++] = address;
    walk->hash = hash_mix(walk->hash, address);
    walk->is_whole =
        walk->depth == MOST_FRAMES ||
        __atomic_load_n(whole_chain_slot(walk->log, walk->hash), __ATOMIC_RELAXED) == walk->hash;
}

/* Here a frame's CFA is its stack pointer at the call, just above the return address. */
static _Unwind_Reason_Code visit_frame(struct _Unwind_Context *frame, void *argument)
{
    struct walk *walk = argument;
    const uint64_t *slot = (const uint64_t *)_Unwind_GetCFA(frame) - 1;
    uint64_t address = _Unwind_GetIP(frame);
    if (!address || (!walk->depth && slot != walk->slot))
        return _URC_NO_REASON;
    if (walk->depth) {
        uint64_t words = ((uintptr_t)slot - (uintptr_t)walk->slot) / sizeof(*slot);
        bool is_plain = words && words < OUTERMOST_FRAME && *slot == address;
        learn_frame(walk->addresses[walk->depth - 1], is_plain ? words : VARYING_FRAME);
    }
    walk->slot = slot;
    add_address(walk, address);
    return walk->is_whole ? _URC_END_OF_STACK : _URC_NO_REASON;
}

NEVER_INLINE static unsigned unwind_slowly(struct walk walk)
{
    _Unwind_Backtrace(visit_frame, &walk);
    if (!walk.depth)
        add_address(&walk, *walk.slot);
    else if (!walk.is_whole)
        learn_frame(walk.addresses[walk.depth - 1], OUTERMOST_FRAME);
    return walk.depth;
}

unsigned unwind_callers(struct heap_log *log, struct thread_stack stack,
                        const uint64_t *return_slot, uint64_t hash, uint64_t *addresses)
{
    struct walk walk = {.log = log, .hash = hash, .addresses = addresses, .slot = return_slot};
    for (;;) {
        uint64_t address = *walk.slot;
        add_address(&walk, address);
        uint64_t words = walk.is_whole ? OUTERMOST_FRAME : frame_words(address);
        if (words == OUTERMOST_FRAME)
            return walk.depth;
        /* A frame that has changed its size leads to no known address, and never off the stack. */
        if (words == UNKNOWN_FRAME || words == VARYING_FRAME || (uintptr_t)walk.slot < stack.low ||
            (uintptr_t)walk.slot + words * sizeof(*walk.slot) >= stack.high)
            return unwind_slowly((struct walk){
                .log = log, .hash = hash, .addresses = addresses, .slot = return_slot});
        walk.slot += words;
    }
}
