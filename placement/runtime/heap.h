/* The blocks of planned objects. No two objects share a page, so each is bound by itself. */
#pragma once

#include "placement/runtime/slabs.h"

#pragma GCC visibility push(hidden)

enum {
    USUAL_ALIGNMENT = 16
};

void heap_start(void);

/* NULL leaves the request, a bad one too, to the system's allocator. */
void *heap_allocate(uint32_t index, size_t bytes, size_t alignment, bool zeroed);
void heap_free(void *block);
size_t heap_usable_bytes(const void *block);

void heap_lock_all(void);
void heap_unlock_all(void);

#pragma GCC visibility pop
