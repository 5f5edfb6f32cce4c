#include "objgrind/replay/replay.h"

static struct error *take_recorded_caches(struct replay *replay)
{
    struct engine_options *options = &replay->options;
    const byte_vector *facts = &replay->trace.facts;
    if (options->machine_file)
        return NULL;
    if (memchr(options->cache_given, false, CACHE_NAME_COUNT))
        snprintf(options->processor, sizeof(options->processor), "%s",
                 facts_get(facts, "processor"));
    if (!options->layout.last_levels && *facts_get(facts, "topology")) {
        AUTO_FREE char *option = xformat("--topology=%s", facts_get(facts, "topology"));
        TRY(error_wrap(engine_options_parse(options, option), "%s", replay->trace.path));
    }
    for (unsigned cache = 0; cache < CACHE_NAME_COUNT; cache++) {
        if (options->cache_given[cache] ||
            (cache == CACHE_L2 && options->model == MODEL_CACHEGRIND))
            continue;
        const char *name = cache_name_text(cache);
        AUTO_FREE char *option = xformat("--%s=%s", name, facts_get(facts, name));
        TRY(error_wrap(engine_options_parse(options, option), "%s", replay->trace.path));
        if (options->model == MODEL_CACHEGRIND)
            TRY(cache_traits_parse("lru,virtual", &options->machine.caches[cache]));
    }
    return NULL;
}

struct error *replay_open(struct replay *replay, const char *path, const char *const *options,
                          size_t option_count)
{
    const byte_vector *facts = &replay->trace.facts;
    TRY(trace_open(&replay->trace, path));
    for (const char *option = NULL; (option = facts_next(facts, "option", option));)
        TRY(error_wrap(engine_options_parse(&replay->options, option), "%s", path));
    /* No run keeps these, and a trace from elsewhere must not choose which files are touched. */
    if (replay->options.out_file || replay->options.machine_file || replay->options.tracing)
        return error_new("%s is damaged: it has an option that no run records", path);
    for (size_t i = 0; i < option_count; i++) {
        /* To ask a run without an L2 for one is to leave Cachegrind's model. */
        if (strncmp(options[i], "--L2=", 5) == 0 && strcmp(options[i], "--L2=none") != 0)
            replay->options.model = MODEL_HOST;
    }
    for (size_t i = 0; i < option_count; i++)
        TRY(engine_options_parse(&replay->options, options[i]));
    const struct core_layout *asked = &replay->options.layout;
    replay->options.threads_share_caches = !*facts_get(facts, "topology") && !asked->last_levels &&
                                           !asked->threads_per_core &&
                                           !replay->options.machine_file;
    TRY(take_recorded_caches(replay));
    if (strcmp(facts_get(facts, "files"), "disk") != 0)
        replay->options.archive = &replay->trace;
    return engine_options_finish(&replay->options);
}

void replay_close(struct replay *replay)
{
    engine_options_deinit(&replay->options);
    trace_close(&replay->trace);
}

struct error *replay_run(const struct replay *replay, struct stage *first)
{
    struct trace_reader *reader = trace_reader_new(&replay->trace);
    struct error *error;
    struct chunk chunk;
    while (!(error = trace_reader_next(reader, first->room(first), &chunk)) && chunk.words) {
        first->feed(first, chunk);
        if (replay->on_progress)
            replay->on_progress(trace_reader_progress(reader));
    }
    trace_reader_free(reader);
    stages_finish(first);
    if (replay->on_progress)
        replay->on_progress(1);
    return error;
}

struct engine_stage {
    struct stage stage;
    struct engine *engine;
    unsigned taken;
    struct chunk_buffer ring[ENGINE_CHUNKS];
};

static struct chunk_buffer *engine_room(struct stage *stage)
{
    struct engine_stage *self = (struct engine_stage *)stage;
    return &self->ring[self->taken % ENGINE_CHUNKS];
}

static void engine_stage_feed(struct stage *stage, struct chunk chunk)
{
    ((struct engine_stage *)stage)->taken++;
    engine_feed(engine_of_stage(stage), chunk);
}

static void engine_finish(struct stage *stage)
{
    engine_settle(engine_of_stage(stage));
}

static void engine_stage_free(struct stage *stage)
{
    engine_free(engine_of_stage(stage));
    sparse_free(stage, sizeof(struct engine_stage));
}

/* The ring is larger than what the engine holds, so it need not be told. */
static void ignore_release(void *context)
{
    (void)context;
}

struct stage *engine_stage_new(const struct engine_options *options)
{
    struct engine_stage *self = sparse_alloc(sizeof(*self));
    self->stage =
        (struct stage){engine_room, engine_stage_feed, engine_finish, engine_stage_free, NULL};
    self->engine = engine_new(options, (struct chunk_releaser){.release = ignore_release});
    return &self->stage;
}

struct engine *engine_of_stage(struct stage *stage)
{
    return ((struct engine_stage *)stage)->engine;
}

void replay_profile(const struct replay *replay, struct stage *engine, struct profile *profile)
{
    const byte_vector *facts = &replay->trace.facts;
    engine_profile(engine_of_stage(engine), profile);
    profile->host = string_table_intern(&profile->strings, facts_get(facts, "host"));
    profile->command = string_table_intern(&profile->strings, facts_get(facts, "command"));
    profile->pid = strtoull(facts_get(facts, "pid"), NULL, 10);
    profile->complete = strcmp(facts_get(facts, "complete"), "yes") == 0;
}
