#include "objgrind/base/paths.h"

#include <stdio.h>
#include <sys/stat.h>

#include "objgrind/base/text.h"

bool is_regular_file(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

bool file_starts_with(const char *path, const char *prefix)
{
    FILE *stream = is_regular_file(path) ? fopen(path, "re") : NULL;
    if (!stream)
        return false;
    char start[33];
    start[fread(start, 1, sizeof(start) - 1, stream)] = '\0';
    fclose(stream);
    return starts_with(start, prefix);
}

bool is_same_file(const char *first, const char *second)
{
    struct stat a, b;
    if (!first || !second)
        return false;
    if (stat(first, &a) != 0 || stat(second, &b) != 0)
        return strcmp(first, second) == 0;
    return S_ISREG(a.st_mode) && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}
