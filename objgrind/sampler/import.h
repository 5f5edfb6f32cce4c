/* A recording by perf, as perf.data or as `perf script` prints it, and the profile made from it. */
#pragma once

#include "objgrind/profile/sampling.h"
#include "objgrind/sampler/perf_record.h"

#define PERF_SCRIPT_COMMAND                                                                        \
    "perf script --header --show-{mmap,task,lost}-events -F pid,tid,time,ip,addr,data_src,weight"

/* A zeroed one is empty. */
struct perf_recording {
    enum sample_source source;
    uint64_t period; /* 0 if it varied, or is not told */
    const char *host, *processor, *command;
    struct string_table paths;
    VECTOR(const char *) build_ids; /* For each of `paths` */

    /* By time. `at` is an offset in perf.data, or else an index among `incidents`. */
    VECTOR(struct recorded_incident {
        uint64_t time;
        uint64_t at;
        uint32_t event;
    }) order;
    VECTOR(struct perf_event_attr) events;
    VECTOR(struct incident) incidents;
    const uint8_t *bytes;
    size_t size;
    size_t samples;
    struct arena arena;
};

MUST_CHECK struct error *perf_recording_read(struct perf_recording *recording, const char *path);
void perf_recording_get(const struct perf_recording *recording, size_t index,
                        struct incident *incident);
void perf_recording_deinit(struct perf_recording *recording);

struct import_options {
    const char *binaries; /* A folder to look in first, or NULL */
    uint64_t pid;         /* 0 for every process */

    /* Results: the files of sampled code that are absent here, or of another build. */
    size_t missing;
    const char *first_missing;
};

/* Fills a zeroed profile. */
MUST_CHECK struct error *import_recording(struct perf_recording *recording,
                                          struct import_options *options, struct profile *profile);

/* perf_file.c and perf_text.c. Each reads `bytes`, and leaves `order` unsorted. */
bool is_perf_file(const struct perf_recording *recording);
MUST_CHECK struct error *read_perf_file(struct perf_recording *recording);
MUST_CHECK struct error *read_perf_text(struct perf_recording *recording);
void note_build_id(struct perf_recording *recording, const char *path, const char *build_id);
/* From what `uname -m` prints; SOURCE_HARDWARE if that does not settle it. */
enum sample_source source_of_architecture(const char *name);
