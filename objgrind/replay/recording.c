#include "objgrind/replay/recording.h"

#include <inttypes.h>

#include "objgrind/base/host.h"
#include "objgrind/base/text.h"
#include "objgrind/engine/delay_options.h"
#include "objgrind/engine/ledger.h"

/* The caches are kept as they were found, and the rest of these concern only the run's files. */
static bool is_kept(const char *option)
{
    static const char *const dropped[] = {
        "--I1=",      "--D1=",    "--L2=",      "--LL=", "--trace=", "--objgrind-out-file=",
        "--machine=", "--model=", "--topology="};
    for (size_t i = 0; i < ARRAY_SIZE(dropped); i++) {
        if (starts_with(option, dropped[i]))
            return false;
    }
    return true;
}

struct error *recording_init(struct recording *recording, const char *path, const char *command,
                             char **arguments, const struct engine_options *options)
{
    AUTO_FREE byte_vector facts = {0};
    facts_add(&facts, "command=%s", command);
    facts_add(&facts, "host=%s", host_name().text);
    facts_add(&facts, "processor=%s", options->processor);
    facts_add(&facts, "files=%s", options->tracing == TRACE_ONLY ? "disk" : "copied");
    facts_add(&facts, "option=--model=%s", model_name(options->model));
    for (unsigned name = 0; name < CACHE_NAME_COUNT; name++) {
        const struct cache_geometry *cache = &options->machine.caches[name];
        AUTO_FREE char *text = cache->bytes ? cache_geometry_text(cache) : NULL;
        facts_add(&facts, "%s=%s", cache_name_text(name), text ?: "none");
    }
    facts_add(&facts, "topology=%u,%u,%u", options->layout.last_levels,
              options->layout.l2s_per_last_level, options->layout.cores_per_l2);
    AUTO_FREE char *delay_options = delay_options_text(&options->machine);
    for (char *rest = delay_options; *rest;)
        facts_add(&facts, "option=%s", strsep(&rest, "\n"));
    for (; *arguments && strcmp(*arguments, "--") != 0; arguments++) {
        if (is_kept(*arguments))
            facts_add(&facts, "option=%s", *arguments);
    }
    return trace_writer_new(path, &facts, &recording->writer);
}

void recording_deinit(struct recording *recording)
{
    trace_writer_free(recording->writer);
    index_map_deinit(&recording->archived);
}

void recording_follow_fork(struct recording *recording)
{
    if (recording->writer)
        trace_writer_follow_fork(recording->writer);
}

struct error *recording_finish(struct recording *recording, struct engine *engine, const char *path,
                               uint64_t pid, bool complete)
{
    if (recording->may_exec && trace_writer_is_borrowed(recording->writer))
        return NULL;
    archive_write(&engine_ledger(engine)->space, &recording->archived, recording->writer);
    AUTO_FREE byte_vector facts = {0};
    facts_add(&facts, "pid=%" PRIu64, pid);
    facts_add(&facts, "complete=%s", complete ? "yes" : "no");
    return trace_writer_finish(recording->writer, path, &facts);
}
