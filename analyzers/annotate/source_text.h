/* The text of a source file that a profile names. */
#pragma once

#include <stdint.h>
#include <time.h>

#include "objgrind/base/arena.h"
#include "objgrind/base/error.h"
#include "objgrind/base/vector.h"

/* A zeroed one has no lines. */
struct source_text {
    VECTOR(const char *) lines; /* Without their ends, and with spaces for tabs */
    time_t modified;
    struct arena arena;
};

MUST_CHECK struct error *source_text_read(struct source_text *text, const char *path);
void source_text_deinit(struct source_text *text);

/* `number` counts from 1. NULL if the file has no such line. */
static inline const char *source_text_line(const struct source_text *text, uint32_t number)
{
    return number - 1 < text->lines.count ? text->lines.items[number - 1] : NULL;
}

/*
 * Where the file is now: under one of the folders, by as much of the end of its path as is found
 * there, or else where it was. Free it.
 */
char *locate_source(const char *recorded, const char *const *folders, size_t folder_count);
