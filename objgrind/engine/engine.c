#include "objgrind/engine/engine.h"

#include "objgrind/engine/export.h"
#include "objgrind/engine/pipeline.h"
#include "objgrind/engine/thread_use.h"
#include "objgrind/engine/weaver.h"

struct engine {
    const struct engine_options *options;
    struct segment_store segments;
    struct simulation simulation;
    struct pipeline pipeline;
    struct ledger ledger;
    struct chunk_releaser releaser;
    struct weaver *weaver; /* Stands in for the pipeline once there is a second thread */
};

struct engine *engine_new(const struct engine_options *options, struct chunk_releaser releaser)
{
    struct engine *engine = sparse_alloc(sizeof(*engine));
    engine->options = options;
    engine->releaser = releaser;
    simulation_init(&engine->simulation, options, &engine->segments);
    ledger_init(&engine->ledger, options, &engine->segments);
    engine->ledger.space.modules.archive = options->archive;
    pipeline_init(&engine->pipeline, &engine->simulation, &engine->ledger, releaser);
    return engine;
}

void engine_free(struct engine *engine)
{
    if (!engine)
        return;
    weaver_free(engine->weaver);
    pipeline_deinit(&engine->pipeline);
    ledger_deinit(&engine->ledger);
    simulation_deinit(&engine->simulation);
    segment_store_deinit(&engine->segments);
    sparse_free(engine, sizeof(*engine));
}

static void start_weaving(struct engine *engine)
{
    pipeline_drain(&engine->pipeline);
    struct weave *weave = weave_new(&engine->simulation, engine->options);
    thread_use_attach(&engine->ledger, engine->options, weave);
    engine->weaver = weaver_new(weave, &engine->ledger);
}

void engine_feed(struct engine *engine, struct chunk chunk)
{
    if (!engine->weaver && chunk_needs_weave(&chunk, engine->options))
        start_weaving(engine);
    if (!engine->weaver) {
        pipeline_feed(&engine->pipeline, chunk);
        return;
    }
    weaver_feed(engine->weaver, &chunk);
    if (engine->releaser.keep)
        engine->releaser.keep(engine->releaser.context, &chunk);
    engine->releaser.release(engine->releaser.context);
}

void engine_pause(struct engine *engine)
{
    if (engine->weaver)
        weaver_pause(engine->weaver);
    pipeline_drain(&engine->pipeline);
}

void engine_settle(struct engine *engine)
{
    if (engine->weaver)
        weaver_flush(engine->weaver);
    engine_pause(engine);
}

void engine_zero(struct engine *engine)
{
    engine_settle(engine);
    ledger_zero(&engine->ledger);
}

static void describe_model(const struct engine_options *options, struct profile *profile)
{
    profile->source = string_table_intern(&profile->strings, "simulation");
    profile->model = string_table_intern(&profile->strings, model_name(options->model));
    if (options->processor[0])
        profile->processor = string_table_intern(&profile->strings, options->processor);
    profile->events = cache_events();
    for (unsigned name = 0; name < CACHE_NAME_COUNT; name++) {
        const struct cache_geometry *cache = &options->machine.caches[name];
        const char *traits = cache_traits_text(cache);
        if (cache->bytes)
            vector_push(&profile->caches,
                        {string_table_intern(&profile->strings, cache_name_text(name)),
                         cache->bytes, cache->ways, cache->line,
                         traits ? string_table_intern(&profile->strings, traits) : NULL});
        else
            profile->events &= ~(((1ULL << EVENTS_PER_LEVEL) - 1) << EVENT_I2MR);
    }
}

void engine_profile(struct engine *engine, struct profile *profile)
{
    engine_settle(engine);
    describe_model(engine->options, profile);
    export_ledger(&engine->ledger, profile);
}

struct ledger *engine_ledger(struct engine *engine)
{
    engine_settle(engine);
    return &engine->ledger;
}
