/* Text from a profiled program can hold any bytes. These spell the harmful ones as \xNN. */
#pragma once

#include "objgrind/base/arena.h"

/* Each returns `text` itself if it needs no change. */

/* Spells the bytes that are not UTF-8. */
const char *valid_utf8(struct arena *arena, const char *text);
/* Also spells control characters, and those that reverse the direction of text. */
const char *printable(struct arena *arena, const char *text);
/* As printable, but keeps newlines and tabs. */
const char *printable_lines(struct arena *arena, const char *text);

/* The number of characters in the first `bytes` of valid UTF-8. */
size_t utf8_width(const char *text, size_t bytes);
/* What follows the first `characters` of valid UTF-8. */
const char *utf8_skip(const char *text, size_t characters);
