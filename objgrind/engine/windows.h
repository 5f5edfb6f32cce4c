/* Cuts a stretch into windows, and finds the paths that they are. */
#pragma once

#include "objgrind/engine/paths.h"

/* Lists those that begin in `limit` words, and sets only their starts. */
void windows_list(struct stretch *stretch, size_t limit);
/* The same, but each gets the path that it may be, and its misfits. It needs AVX2. */
void windows_match(struct paths *paths, struct stretch *stretch, size_t limit);
