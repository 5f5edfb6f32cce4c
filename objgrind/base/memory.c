#include "objgrind/base/memory.h"

#include <malloc.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static void *checked(void *memory)
{
    if (!memory || memory == MAP_FAILED) {
        fputs("objgrind: out of memory\n", stderr);
        _exit(2);
    }
    return memory;
}

void *xcalloc(size_t count, size_t size)
{
    return checked(calloc(max(count, 1), size));
}

/* The advice covers the block's whole mapping: one split in parts could not be remapped. */
void use_huge_pages_if_large(void *memory, size_t bytes)
{
    enum {
        LARGE_BYTES = 4 << 20
    };
    if (bytes < LARGE_BYTES)
        return;
    size_t before = (uintptr_t)memory % getpagesize();
    madvise((char *)memory - before, before + malloc_usable_size(memory), MADV_HUGEPAGE);
}

void *xreallocarray(void *memory, size_t count, size_t size)
{
    memory = checked(reallocarray(memory, max(count, 1), size));
    use_huge_pages_if_large(memory, count * size);
    return memory;
}

void *xrealloc_aligned(void *memory, size_t kept_bytes, size_t bytes, size_t alignment)
{
    void *moved = checked(aligned_alloc(alignment, bytes));
    if (memory)
        memcpy(moved, memory, kept_bytes);
    free(memory);
    return moved;
}

char *xstrdup(const char *text)
{
    return checked(strdup(text));
}

char *xvformat(const char *format, va_list arguments)
{
    char *text;
    return checked(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *xformat(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = xvformat(format, arguments);
    va_end(arguments);
    return text;
}

void *sparse_alloc(size_t bytes)
{
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    void *memory = checked(mmap(NULL, bytes, PROT_READ | PROT_WRITE, flags, -1, 0));
    /* Where huge pages are the system's default, one touch would cost 2 MB. */
    madvise(memory, bytes, MADV_NOHUGEPAGE);
    return memory;
}

void sparse_use_huge_pages(void *memory, size_t bytes)
{
    madvise(memory, bytes, MADV_HUGEPAGE);
}

void *sparse_grow(void *memory, size_t old_bytes, size_t new_bytes)
{
    return checked(mremap(memory, old_bytes, new_bytes, MREMAP_MAYMOVE));
}

void sparse_clear(void *memory, size_t bytes)
{
    madvise(memory, bytes, MADV_DONTNEED);
}

void sparse_free(void *memory, size_t bytes)
{
    if (memory)
        munmap(memory, bytes);
}

char *join_words(char *const *words)
{
    size_t bytes = 1;
    for (char *const *word = words; *word; word++)
        bytes += strlen(*word) + 1;
    char *text = xcalloc(bytes, 1), *end = text;
    for (char *const *word = words; *word; word++)
        end = stpcpy(stpcpy(end, word == words ? "" : " "), *word);
    return text;
}
