#include "objgrind/sampler/import.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "objgrind/base/paths.h"
#include "objgrind/base/text.h"
#include "objgrind/sampler/attribution.h"

static struct error *map_file(struct perf_recording *recording, int descriptor)
{
    struct stat status;
    if (fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode))
        return error_new("it is not a regular file");
    if (!status.st_size)
        return error_new("it is empty");
    void *bytes = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (bytes == MAP_FAILED)
        return error_errno("cannot read it");
    recording->bytes = bytes;
    recording->size = status.st_size;
    return NULL;
}

static int earliest_first(const void *left, const void *right)
{
    const struct recorded_incident *a = left, *b = right;
    return compare_values(a->time, b->time) ?: compare_values(a->at, b->at);
}

struct error *perf_recording_read(struct perf_recording *recording, const char *path)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return error_errno("cannot read %s", path);
    struct error *error = map_file(recording, descriptor);
    close(descriptor);
    recording->source = SOURCE_HARDWARE;
    error = error
                ?: is_perf_file(recording) ? read_perf_file(recording)
                                           : read_perf_text(recording);
    if (!error && !recording->samples)
        error = error_new("it holds no samples of memory accesses; record with `perf mem record`");
    vector_sort(&recording->order, earliest_first);
    return error_wrap(error, "%s", path);
}

void perf_recording_get(const struct perf_recording *recording, size_t index,
                        struct incident *incident)
{
    const struct recorded_incident *entry = &recording->order.items[index];
    if (recording->incidents.count) {
        *incident = recording->incidents.items[entry->at];
        return;
    }
    struct perf_event_header header;
    const uint8_t *start = recording->bytes + entry->at;
    memcpy(&header, start, sizeof(header));
    perf_record_decode(&recording->events.items[entry->event], header,
                       (struct byte_cursor){start + sizeof(header), start + header.size, false},
                       incident);
}

void perf_recording_deinit(struct perf_recording *recording)
{
    if (recording->bytes)
        munmap((void *)recording->bytes, recording->size);
    string_table_deinit(&recording->paths);
    vector_free(&recording->build_ids);
    vector_free(&recording->order);
    vector_free(&recording->events);
    vector_free(&recording->incidents);
    arena_deinit(&recording->arena);
}

static uint32_t path_number(struct perf_recording *recording, const char *path)
{
    uint32_t number = string_table_add(&recording->paths, path);
    vector_resize(&recording->build_ids, recording->paths.strings.count);
    return number;
}

void note_build_id(struct perf_recording *recording, const char *path, const char *build_id)
{
    uint32_t number = path_number(recording, path);
    recording->build_ids.items[number] = arena_strdup(&recording->arena, build_id);
}

enum sample_source source_of_architecture(const char *name)
{
    if (strcmp(name, "aarch64") == 0)
        return SOURCE_SPE;
    return starts_with(name, "ppc") ? SOURCE_POWER : SOURCE_HARDWARE;
}

/* Older versions of perf pad a short build id with zeros. */
static bool is_build(const char *path, const char *build_id)
{
    if (!is_regular_file(path))
        return false;
    struct binary *binary;
    struct error *error = binary_open(path, &binary);
    if (error) {
        error_free(error);
        return false;
    }
    const char *own = binary_build_id(binary);
    bool matches =
        !build_id || (own && strncmp(own, build_id, min(strlen(own), strlen(build_id))) == 0);
    binary_close(binary);
    return matches;
}

/* "" if there is none. */
static const char *find_binary(struct perf_recording *recording, const char *folder,
                               uint32_t number)
{
    const char *path = recording->paths.strings.items[number],
               *build_id = recording->build_ids.items[number];
    /* This machine's libc is no guide to another architecture's. */
    if (path[0] != '/' || recording->source == SOURCE_SPE || recording->source == SOURCE_POWER)
        return "";
    const char *places[] = {
        folder ? arena_format(&recording->arena, "%s%s", folder, path) : NULL,
        folder ? arena_format(&recording->arena, "%s/%s", folder, basename(path)) : NULL, path};
    for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
        if (places[i] && is_build(places[i], build_id))
            return places[i];
    }
    return "";
}

struct import {
    struct perf_recording *recording;
    struct import_options *options;
    VECTOR(const char *) local_paths; /* By the recording's path; NULL until looked for */
};

/* Code keeps its names only if the same build is here. */
static void localise(struct import *import, struct mapping *mapping)
{
    uint32_t number = path_number(import->recording, mapping->path);
    vector_resize(&import->local_paths, import->recording->paths.strings.count);
    const char **local = &import->local_paths.items[number];
    if (!*local) {
        *local = find_binary(import->recording, import->options->binaries, number);
        if (!**local && mapping->path[0] == '/' && mapping->path[1] != '/' &&
            !import->options->missing++)
            import->options->first_missing = mapping->path;
    }
    mapping->is_executable = **local;
    mapping->path = **local ? *local : mapping->path;
}

/* A whole machine's recording maps thousands of files for processes that were never sampled. */
static void find_wanted_processes(const struct perf_recording *recording, uint64_t pid,
                                  struct index_map *wanted)
{
    for (size_t i = recording->order.count; i-- > 0;) {
        struct incident incident;
        perf_recording_get(recording, i, &incident);
        if (incident.kind == INCIDENT_SAMPLE && (!pid || incident.pid == pid))
            index_map_put(wanted, incident.pid, true);
        if (incident.kind == INCIDENT_FORK && index_map_get(wanted, incident.pid) != NO_INDEX)
            index_map_put(wanted, incident.parent_pid, true);
    }
}

struct error *import_recording(struct perf_recording *recording, struct import_options *options,
                               struct profile *profile)
{
    struct import import = {recording, options, {0}};
    CLEANUP(index_map_deinit) struct index_map wanted = {0};
    find_wanted_processes(recording, options->pid, &wanted);
    if (!wanted.count)
        return error_new("process %" PRIu64 " has no samples; --list shows which have",
                         options->pid);
    const pattern_list no_wrappers = {0};
    CLEANUP(attribution_deinit) struct attribution attribution;
    attribution_init(&attribution, recording->source, &no_wrappers);
    for (size_t i = 0; i < recording->order.count; i++) {
        struct incident incident;
        perf_recording_get(recording, i, &incident);
        if ((incident.kind != INCIDENT_LOST && index_map_get(&wanted, incident.pid) == NO_INDEX) ||
            (incident.kind == INCIDENT_SAMPLE && options->pid && incident.pid != options->pid))
            continue;
        if (incident.kind == INCIDENT_MAP && incident.mapping.is_executable)
            localise(&import, &incident.mapping);
        attribution_add(&attribution, &incident);
    }
    attribution_export(&attribution, profile);
    profile->pid = options->pid;
    profile->sample_period = recording->period;
    profile->host = string_table_intern(&profile->strings, recording->host);
    profile->processor = string_table_intern(&profile->strings, recording->processor);
    profile->command = string_table_intern(&profile->strings, recording->command);
    vector_free(&import.local_paths);
    return NULL;
}
