/* The library that `objgrind sample` preloads. It uses only libc, and never allocates. */
#pragma once

#include "objgrind/sampler/heap_log.h"

#define EXPORTED __attribute__((visibility("default")))
#define THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))
/* Where the calling function's own return address lies. */
#define RETURN_SLOT ((const uint64_t *)__builtin_frame_address(0) + 1)

struct thread_stack {
    uintptr_t low, high;
};

/* preload_log.c. All do nothing inside one another, or without a sampler. */
void log_thread(void);
void log_allocation(enum incident_kind kind, const void *block, size_t bytes, const void *replaces,
                    const uint64_t *return_slot);
void log_free(const void *block);

/* preload_unwind.c. Fills up to MOST_FRAMES addresses, and gives their number. */
unsigned unwind_callers(struct heap_log *log, struct thread_stack stack,
                        const uint64_t *return_slot, uint64_t hash, uint64_t *addresses);
void forget_frames(void);
