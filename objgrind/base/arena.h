/* Many small allocations that are freed together. A zeroed arena is empty. */
#pragma once

#include <stddef.h>

#include "objgrind/base/attributes.h"

struct arena {
    struct arena_block *blocks;
    size_t used;
};

/* Zeroed, aligned for any type, and never moved. */
void *arena_alloc(struct arena *arena, size_t bytes);
char *arena_strndup(struct arena *arena, const char *text, size_t length);
char *arena_strdup(struct arena *arena, const char *text);
char *arena_format(struct arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);
void arena_deinit(struct arena *arena);
