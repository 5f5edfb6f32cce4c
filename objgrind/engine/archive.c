#include "objgrind/engine/archive.h"

#include <inttypes.h>

#include "objgrind/engine/address_space.h"

static const char *const role_names[COPY_ROLE_COUNT] = {[COPY_OF_IMAGE] = "image",
                                                        [COPY_OF_DEBUG_FILE] = "debug",
                                                        [COPY_OF_SOURCE] = "source",
                                                        [COPY_OF_SPLIT_UNIT] = "split"};

static void write_copy(const struct module *module, const struct binary_copy *copy,
                       struct trace_writer *writer)
{
    AUTO_FREE byte_vector facts = {0};
    facts_add(&facts, "module=%s", module->path);
    facts_add(&facts, "time=%" PRId64, binary_file_time(module->binary));
    facts_add(&facts, "role=%s", role_names[copy->role]);
    facts_add(&facts, "path=%s", copy->path ?: "");
    trace_writer_add_file(writer, &facts, copy->contents, copy->bytes);
}

/* A library whose code and data were never touched leaves no mark on a profile. Free it. */
static bool *find_used_modules(const struct address_space *space)
{
    const struct modules *modules = &space->modules;
    bool *is_used = xcalloc(modules->all.count, sizeof(*is_used));
    vector_for_each (function, &modules->functions)
        is_used[function->module] = true;
    vector_for_each (object, &space->objects.all) {
        if (object->module != NO_INDEX)
            is_used[object->module] = true;
    }
    /* Its thread-local block moves those of the modules after it. */
    for (size_t i = NO_FILE_MODULE + 1; i < modules->all.count; i++)
        is_used[i] |= binary_tls(modules_binary(modules, i))->bytes > 0;
    return is_used;
}

void archive_write(const struct address_space *space, struct index_map *written,
                   struct trace_writer *writer)
{
    const struct modules *modules = &space->modules;
    AUTO_FREE bool *is_used = find_used_modules(space);
    for (size_t i = NO_FILE_MODULE + 1; i < modules->all.count; i++) {
        AUTO_FREE binary_copies copies = {0};
        if (is_used[i])
            binary_list_copies(modules_binary(modules, i), &copies);
        vector_for_each (copy, &copies) {
            uint32_t fresh = written->count;
            if (index_map_intern(written, (uintptr_t)copy->contents, fresh) == fresh)
                write_copy(&modules->all.items[i], copy, writer);
        }
    }
}

static int64_t time_of(const struct trace_file *file)
{
    return strtoll(facts_get(&file->facts, "time"), NULL, 10);
}

/* A file that was touched, or copied over with the same build, is kept under its first time. */
static int64_t latest_time_until(const struct trace *trace, const char *path, int64_t wanted)
{
    int64_t best = 0;
    vector_for_each (file, &trace->files) {
        if (strcmp(facts_get(&file->facts, "module"), path) == 0 &&
            (!wanted || time_of(file) <= wanted))
            best = max(best, time_of(file));
    }
    return best;
}

struct error *archive_open(const struct trace *trace, const char *path, int64_t file_time,
                           struct binary **binary)
{
    int64_t kept_time = latest_time_until(trace, path, file_time);
    AUTO_FREE binary_copies copies = {0};
    vector_for_each (file, &trace->files) {
        if (strcmp(facts_get(&file->facts, "module"), path) != 0 || time_of(file) != kept_time)
            continue;
        for (unsigned role = 0; role < COPY_ROLE_COUNT; role++) {
            if (strcmp(facts_get(&file->facts, "role"), role_names[role]) == 0)
                vector_push(&copies, {role, facts_get(&file->facts, "path"), file->contents.items,
                                      file->contents.count});
        }
    }
    if (!copies.count)
        return error_new("%s has no copy of %s", trace->path, path);
    return binary_open_copies(path, file_time ?: kept_time, &copies, binary);
}
