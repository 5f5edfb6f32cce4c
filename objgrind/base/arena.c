#include "objgrind/base/arena.h"

#include <stdalign.h>
#include <string.h>

#include "objgrind/base/memory.h"

enum {
    /* Many arenas stay small, and clearing a large block for each would cost more than its use. */
    FIRST_BLOCK_BYTES = 2 * 1024,
    BLOCK_BYTES = 8 << 20
};

struct arena_block {
    struct arena_block *next;
    size_t capacity;
    alignas(max_align_t) char bytes[];
};

static void *claim(struct arena *arena, size_t bytes, size_t alignment)
{
    size_t offset = round_up(arena->used, alignment);
    if (!arena->blocks || offset + bytes > arena->blocks->capacity) {
        size_t grown = arena->blocks ? 2 * arena->blocks->capacity : FIRST_BLOCK_BYTES;
        size_t capacity = max(bytes, min(grown, BLOCK_BYTES));
        struct arena_block *block = xcalloc(1, sizeof(*block) + capacity);
        use_huge_pages_if_large(block, capacity);
        block->next = arena->blocks;
        block->capacity = capacity;
        arena->blocks = block;
        offset = 0;
    }
    arena->used = offset + bytes;
    return arena->blocks->bytes + offset;
}

void *arena_alloc(struct arena *arena, size_t bytes)
{
    return claim(arena, bytes, alignof(max_align_t));
}

char *arena_strndup(struct arena *arena, const char *text, size_t length)
{
    return memcpy(claim(arena, length + 1, 1), text, length);
}

char *arena_strdup(struct arena *arena, const char *text)
{
    return arena_strndup(arena, text, strlen(text));
}

char *arena_format(struct arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = xvformat(format, arguments);
    va_end(arguments);
    return arena_strdup(arena, text);
}

void arena_deinit(struct arena *arena)
{
    while (arena->blocks) {
        struct arena_block *block = arena->blocks;
        arena->blocks = block->next;
        free(block);
    }
}
