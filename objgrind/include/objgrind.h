/*
 * Client requests for objgrind. Outside objgrind each costs a few instructions and does nothing.
 * Callgrind's requests for the same purposes, and Valgrind's MALLOCLIKE and MEMPOOL requests,
 * work too.
 *
 * SPDX-License-Identifier: 0BSD
 * Unlike the rest of objgrind, this header may be used, copied and changed for any purpose, with
 * no condition and no warranty.
 */
#ifndef OBJGRIND_H
#define OBJGRIND_H

#include <valgrind/valgrind.h>

/* Compiled programs hold these numbers: add only at the end. */
enum objgrind_request {
    OBJGRIND_REQUEST_START_COLLECT = VG_USERREQ_TOOL_BASE('O', 'G'),
    OBJGRIND_REQUEST_STOP_COLLECT,
    OBJGRIND_REQUEST_TOGGLE_COLLECT,
    OBJGRIND_REQUEST_START_INSTRUMENTATION,
    OBJGRIND_REQUEST_STOP_INSTRUMENTATION,
    OBJGRIND_REQUEST_ZERO_STATS,
    OBJGRIND_REQUEST_DUMP_STATS,
    OBJGRIND_REQUEST_NAME_RANGE,
    OBJGRIND_REQUEST_NAME_POOL,
    OBJGRIND_REQUEST_TAP,
    OBJGRIND_REQUEST_PHASE
};

#define OBJGRIND_REQUEST(name, a, b, c)                                                            \
    VALGRIND_DO_CLIENT_REQUEST_STMT(OBJGRIND_REQUEST_##name, a, b, c, 0, 0)

/* Count events, or do not, in every thread. The caches are simulated either way. */
#define OBJGRIND_START_COLLECT OBJGRIND_REQUEST(START_COLLECT, 0, 0, 0)
#define OBJGRIND_STOP_COLLECT OBJGRIND_REQUEST(STOP_COLLECT, 0, 0, 0)
#define OBJGRIND_TOGGLE_COLLECT OBJGRIND_REQUEST(TOGGLE_COLLECT, 0, 0, 0)

/* Simulate the caches, or do not, which is faster. They start again empty. */
#define OBJGRIND_START_INSTRUMENTATION OBJGRIND_REQUEST(START_INSTRUMENTATION, 0, 0, 0)
#define OBJGRIND_STOP_INSTRUMENTATION OBJGRIND_REQUEST(STOP_INSTRUMENTATION, 0, 0, 0)

/* Forget the counts so far. */
#define OBJGRIND_ZERO_STATS OBJGRIND_REQUEST(ZERO_STATS, 0, 0, 0)
/* Write the counts so far to files of their own, and go on counting. */
#define OBJGRIND_DUMP_STATS OBJGRIND_REQUEST(DUMP_STATS, 0, 0, 0)

/* Makes a range an object of this name, until its block is freed or its pages are unmapped. */
#define OBJGRIND_NAME_RANGE(address, bytes, name) OBJGRIND_REQUEST(NAME_RANGE, address, bytes, name)
#define OBJGRIND_UNNAME_RANGE(address, bytes) OBJGRIND_NAME_RANGE(address, bytes, "")

/*
 * An allocator of your own; `pool` is any address that identifies it. Its blocks are grouped and
 * named as malloc's are, unless the pool has been given a name for them all.
 */
#define OBJGRIND_NAME_POOL(pool, name) OBJGRIND_REQUEST(NAME_POOL, pool, name, 0)
#define OBJGRIND_POOL_ALLOC(pool, address, bytes) VALGRIND_MEMPOOL_ALLOC(pool, address, bytes)
#define OBJGRIND_POOL_FREE(pool, address) VALGRIND_MEMPOOL_FREE(pool, address)
#define OBJGRIND_POOL_DESTROY(pool) VALGRIND_DESTROY_MEMPOOL(pool)

/*
 * Begins a phase, for all threads; each name is one phase, however often it begins. A plan may
 * move objects here, which the allocator of `objgrind apply` does if it is loaded.
 */
#define OBJGRIND_PHASE(name)                                                                       \
    do {                                                                                           \
        const char *objgrind_name_ = (name);                                                       \
        void (*objgrind_enter_)(const char *);                                                     \
        OBJGRIND_REQUEST(PHASE, objgrind_name_, 0, 0);                                             \
        /* Through the GOT, or a program that is not position-independent would never see it. */   \
        __asm__(".weak objgrind_enter_phase\n\tmovq objgrind_enter_phase@GOTPCREL(%%rip), %0"      \
                : "=r"(objgrind_enter_));                                                          \
        if (objgrind_enter_)                                                                       \
            objgrind_enter_(objgrind_name_);                                                       \
    } while (0)

#endif
