/* Questions about what a path leads to. None opens a pipe or a device, which would disturb it. */
#pragma once

#include <stdbool.h>

bool is_regular_file(const char *path);
/* For a prefix of up to 32 bytes. */
bool file_starts_with(const char *path, const char *prefix);
/* One regular file, or one name that has no file yet. False if either is NULL. */
bool is_same_file(const char *first, const char *second);
