#include "analyzers/cli/overwriting.h"

#include <elf.h>
#include <unistd.h>

#include "analyzers/monitor/journal.h"
#include "objgrind/base/output_file.h"
#include "objgrind/base/paths.h"
#include "objgrind/profile/profile.h"
#include "objgrind/stream/trace_reader.h"

static bool is_program_file(const char *path)
{
    return file_starts_with(path, ELFMAG);
}

static const struct {
    const char *name;
    bool (*is_one)(const char *path);
} kinds[] = {
    [FILE_PROFILE] = {"profile", is_profile_file},
    [FILE_TRACE] = {"trace", is_trace_file},
    [FILE_FRAMES] = {"frames file", is_frames_file},
    [FILE_PROGRAM] = {"program", is_program_file},
};

struct error *check_is_no_input(const char *path, const char *const *inputs, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (is_same_file(path, inputs[i]) && is_regular_file(path))
            return error_new("%s is an input, and would be replaced", path);
    }
    return NULL;
}

struct error *check_writable(const char *path, enum file_kind kind)
{
    if (!path || (access(path, F_OK) == 0 && !is_regular_file(path)))
        return NULL;
    for (enum file_kind found = FILE_PROFILE; found < ARRAY_SIZE(kinds); found++) {
        if (found != kind && kinds[found].is_one(path))
            return error_new("%s is a %s, and would be replaced", path, kinds[found].name);
    }
    CLEANUP(output_file_deinit) struct output_file trial = {0};
    return output_file_open(&trial, path);
}

struct error *check_are_distinct(const char *const *paths, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        for (size_t earlier = 0; earlier < i; earlier++) {
            if (is_same_file(paths[earlier], paths[i]))
                return error_new("%s is named for two outputs", paths[i]);
        }
    }
    return NULL;
}
