/* The allocator's life in one process. Nothing in this folder may allocate by malloc or print. */
#pragma once

#include <sys/types.h>

#include "placement/runtime/table.h"

#define EXPORTED __attribute__((visibility("default")))
#pragma GCC visibility push(hidden)

/* Empty if there is no plan. */
extern struct plan_table plan;

/* The definitions that the program would have had without this library. */
extern struct next_functions {
    void *(*malloc)(size_t);
    void *(*calloc)(size_t, size_t);
    void *(*realloc)(void *, size_t);
    void (*free)(void *);
    void *(*memalign)(size_t, size_t);
    void *(*aligned_alloc)(size_t, size_t);
    int (*posix_memalign)(void **, size_t, size_t);
    size_t (*malloc_usable_size)(void *);
    int (*dlclose)(void *);
} next;

extern bool process_started;
/* Libraries' constructors may allocate before ours has run. */
void process_start(void);

static inline void process_ensure_started(void)
{
    if (unlikely(!process_started))
        process_start();
}

/* The system call itself, which neither this library nor any other sees. */
void *system_mmap(void *address, size_t bytes, int protection, int flags, int file, off_t offset);

#define count_shared(counter, more) __atomic_fetch_add(&(counter), more, __ATOMIC_RELAXED)

#pragma GCC visibility pop
