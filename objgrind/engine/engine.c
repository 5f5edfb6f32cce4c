#include "objgrind/engine/engine.h"

#include "objgrind/engine/decoder.h"
#include "objgrind/engine/export.h"
#include "objgrind/engine/pipeline.h"

struct engine {
    const struct engine_options *options;
    struct segment_store segments;
    struct decoder decoder;
    struct pipeline pipeline;
    struct ledger ledger;
};

struct engine *engine_new(const struct engine_options *options)
{
    struct engine *engine = xcalloc(1, sizeof(*engine));
    engine->options = options;
    decoder_init(&engine->decoder, options, &engine->segments);
    ledger_init(&engine->ledger, options, &engine->segments);
    pipeline_init(&engine->pipeline, &engine->ledger);
    return engine;
}

void engine_free(struct engine *engine)
{
    if (!engine)
        return;
    pipeline_deinit(&engine->pipeline);
    ledger_deinit(&engine->ledger);
    decoder_deinit(&engine->decoder);
    segment_store_deinit(&engine->segments);
    free(engine);
}

void engine_feed(struct engine *engine, const uint64_t *words, size_t count)
{
    for (const uint64_t *end = words + count; words < end;) {
        struct batch *batch = pipeline_batch(&engine->pipeline);
        decoder_begin_batch(&engine->decoder, batch);
        words = decoder_fill(&engine->decoder, batch, words, end);
        decoder_end_batch(&engine->decoder, batch);
        pipeline_send(&engine->pipeline);
    }
}

void engine_settle(struct engine *engine)
{
    pipeline_drain(&engine->pipeline);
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
    profile->events = (1ULL << (EVENT_DLCOH + 1)) - 1;
    for (unsigned name = 0; name < CACHE_NAME_COUNT; name++) {
        const struct cache_geometry *cache = &options->machine.caches[name];
        if (cache->bytes)
            vector_push(&profile->caches,
                        {string_table_intern(&profile->strings, cache_name_text(name)),
                         cache->bytes, cache->ways, cache->line});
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
