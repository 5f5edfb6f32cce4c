/* Finds the planned object, if any, from the calls that led to an allocation. */
#pragma once

#include "objgrind/base/unwinder.h"
#include "placement/runtime/process.h"

#pragma GCC visibility push(hidden)

enum {
    KNOWN_ADDRESS_BITS = 14,
    SITE_BITS = 16,
};

/* Each is a return address << SITE_BITS | its site plus one, or 0. */
extern uint64_t known_addresses[1 << KNOWN_ADDRESS_BITS];

static inline size_t known_address_slot(uintptr_t return_address)
{
    return return_address * 0x9e3779b97f4a7c15 >> (64 - KNOWN_ADDRESS_BITS);
}

/* `frame` is that of the function which the program called, and which has not returned. */
uint32_t contexts_search(const struct frame *frame, size_t bytes);

/* All that most allocations pay. It is false at least until the process has started. */
static inline bool known_to_be_unplanned(const struct frame *frame)
{
    uint64_t *known = &known_addresses[known_address_slot(frame->return_address)];
    return __atomic_load_n(known, __ATOMIC_RELAXED) == frame->return_address << SITE_BITS;
}

/* The object, or NO_INDEX. */
static inline uint32_t planned_object(const struct frame *frame, size_t bytes)
{
    return likely(known_to_be_unplanned(frame)) ? NO_INDEX : contexts_search(frame, bytes);
}

#pragma GCC visibility pop
