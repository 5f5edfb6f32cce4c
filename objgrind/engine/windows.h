/* Cuts a stretch into windows, and finds the paths that they are. */
#pragma once

#include "objgrind/engine/paths.h"

/* Where the windows that begin in `limit` words end. */
size_t windows_end(const struct stretch *stretch, size_t limit);
/* Lists them, each with the path that it may be, and its misfits. It needs AVX2. */
void windows_match(struct paths *paths, struct stretch *stretch, size_t limit);
/* Whether many of those listed differ. */
bool windows_vary(const struct stretch *stretch);
