/* Stands in front of the program's allocator, which still does all the work. */
#include "objgrind/sampler/preload.h"

#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>

/* NULL inside itself, since older versions of dlsym call calloc; they can do without. */
NEVER_INLINE static void *find_next(const char *name)
{
    static THREAD_LOCAL volatile bool is_finding;
    if (is_finding)
        return NULL;
    is_finding = true;
    void *function = dlsym(RTLD_NEXT, name);
    is_finding = false;
    return function;
}

/* The definition that this library hides. */
#define NEXT(name)                                                                                 \
    ({                                                                                             \
        static __typeof__(name) *known_;                                                           \
        __typeof__(name) *next_ = __atomic_load_n(&known_, __ATOMIC_RELAXED);                      \
        if (unlikely(!next_))                                                                      \
            __atomic_store_n(&known_, next_ = find_next(#name), __ATOMIC_RELAXED);                 \
        next_;                                                                                     \
    })

#define LOGGED(call, bytes)                                                                        \
    ({                                                                                             \
        void *block_ = (call);                                                                     \
        log_allocation(INCIDENT_ALLOCATE, block_, bytes, NULL, THIS_FRAME);                        \
        block_;                                                                                    \
    })

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's are reserved names */
EXPORTED void *malloc(size_t bytes)
{
    return LOGGED(NEXT(malloc)(bytes), bytes);
}

EXPORTED void *calloc(size_t count, size_t bytes)
{
    __typeof__(calloc) *next = NEXT(calloc);
    return LOGGED(next ? next(count, bytes) : NULL, count * bytes);
}

EXPORTED void *memalign(size_t alignment, size_t bytes)
{
    return LOGGED(NEXT(memalign)(alignment, bytes), bytes);
}

EXPORTED void *aligned_alloc(size_t alignment, size_t bytes)
{
    return LOGGED(NEXT(aligned_alloc)(alignment, bytes), bytes);
}

EXPORTED void *valloc(size_t bytes)
{
    return LOGGED(NEXT(valloc)(bytes), bytes);
}

EXPORTED int posix_memalign(void **block, size_t alignment, size_t bytes)
{
    int failure = NEXT(posix_memalign)(block, alignment, bytes);
    if (!failure)
        log_allocation(INCIDENT_ALLOCATE_BY_ARGUMENT, *block, bytes, NULL, THIS_FRAME);
    return failure;
}

EXPORTED void *realloc(void *old, size_t bytes)
{
    if (!bytes)
        log_free(old);
    void *block = NEXT(realloc)(old, bytes);
    log_allocation(INCIDENT_ALLOCATE, block, bytes, old, THIS_FRAME);
    return block;
}

/* Logged first, since another thread may be given the block at once. */
EXPORTED void free(void *block)
{
    log_free(block);
    NEXT(free)(block);
}

/* The kernel tells of files, and with their names. */
EXPORTED void *mmap(void *wanted, size_t bytes, int protection, int flags, int descriptor,
                    off_t offset)
{
    void *start = NEXT(mmap)(wanted, bytes, protection, flags, descriptor, offset);
    if (start != MAP_FAILED && flags & MAP_ANONYMOUS)
        log_allocation(INCIDENT_MAP_ANONYMOUS, start, round_up(bytes, 4096), NULL, THIS_FRAME);
    return start;
}

EXPORTED __typeof__(mmap64) mmap64 __attribute__((alias("mmap")));

EXPORTED int munmap(void *start, size_t bytes)
{
    log_allocation(INCIDENT_UNMAP, start, round_up(bytes, 4096), NULL, NULL);
    return NEXT(munmap)(start, bytes);
}

EXPORTED int dlclose(void *library)
{
    int failure = NEXT(dlclose)(library);
    forget_shapes();
    return failure;
}

struct thread_start {
    void *(*function)(void *);
    void *argument;
};

static void *start_thread(void *argument)
{
    struct thread_start start = *(struct thread_start *)argument;
    NEXT(free)(argument);
    log_thread();
    return start.function(start.argument);
}

/* So that a thread that never allocates still tells of its stack. */
EXPORTED int pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                            void *(*function)(void *), void *argument)
{
    struct thread_start *start = NEXT(malloc)(sizeof(*start));
    if (!start)
        return EAGAIN;
    *start = (struct thread_start){function, argument};
    int failure = NEXT(pthread_create)(thread, attributes, start_thread, start);
    if (failure)
        NEXT(free)(start);
    return failure;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
