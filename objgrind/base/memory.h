/* Allocation that cannot fail: running out of memory ends the process with a message. */
#pragma once

#include <stdarg.h>
#include <stdlib.h>

#include "objgrind/base/attributes.h"

/* libiberty, which we link, owns the plain names. */
#define xcalloc objgrind_calloc
#define xstrdup objgrind_strdup

void *xcalloc(size_t count, size_t size);
void *xreallocarray(void *memory, size_t count, size_t size);
/* The same, at a multiple of `alignment`; the first `kept_bytes` are kept. */
void *xrealloc_aligned(void *memory, size_t kept_bytes, size_t bytes, size_t alignment);
char *xstrdup(const char *text);
char *xformat(const char *format, ...) PRINTF_LIKE(1, 2);
char *xvformat(const char *format, va_list arguments) PRINTF_LIKE(1, 0);
/* With a space between each two. The list ends with NULL. */
char *join_words(char *const *words);

/* For a block that will be used all over, which then takes far fewer faults and TLB misses. */
void use_huge_pages_if_large(void *memory, size_t bytes);

/* Zeroed, page-aligned, and backed only where touched: for large sparse tables. */
void *sparse_alloc(size_t bytes);
/* For a table that is used densely and at random, where TLB misses would cost more. */
void sparse_use_huge_pages(void *memory, size_t bytes);
/* Keeps the contents, and may move them. */
void *sparse_grow(void *memory, size_t old_bytes, size_t new_bytes);
/* Zeroes the memory by giving its pages back. */
void sparse_clear(void *memory, size_t bytes);
void sparse_free(void *memory, size_t bytes);

static inline void free_pointee(void *pointer)
{
    free(*(void **)pointer);
}

/* Frees a local pointer when it leaves scope. */
#define AUTO_FREE CLEANUP(free_pointee)

/* Moves a pointer out of a variable that would otherwise free it. */
#define take(pointer)                                                                              \
    ({                                                                                             \
        __typeof__(pointer) taken_ = (pointer);                                                    \
        (pointer) = NULL;                                                                          \
        taken_;                                                                                    \
    })
