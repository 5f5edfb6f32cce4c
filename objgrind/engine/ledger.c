#include "objgrind/engine/ledger.h"

#include "objgrind/base/cpu.h"

void ledger_init(struct ledger *ledger, const struct engine_options *options,
                 const struct segment_store *segments)
{
    *ledger = (struct ledger){.simulating = !options->skip_simulating_at_start,
                              .switched_on = !options->skip_collecting_at_start,
                              .use_avx2 = cpu_has_avx2(),
                              .stretch_words = STRETCH_WORDS};
    address_space_init(&ledger->space, &options->wrapper_functions);
    code_init(&ledger->code, segments, &ledger->space.modules, &options->toggle_functions);
    paths_init(&ledger->paths);
    ledger->census = (struct census){&ledger->code, &ledger->paths, .use_avx2 = ledger->use_avx2};
    charges_init(&ledger->charges, &ledger->code, &ledger->paths, &ledger->space.map);
    calls_init(&ledger->calls);
    ledger->passages.code = &ledger->code;
    ledger->passages.calls = &ledger->calls;
    miss_sums_init(&ledger->miss_sums);
    ledger->collectors = collectors_start(ledger, options);
}

void ledger_deinit(struct ledger *ledger)
{
    collectors_call(&ledger->collectors, free);
    vector_free(&ledger->collectors);
    vector_for_each (thread, &ledger->threads)
        vector_free(&thread->interrupted);
    vector_free(&ledger->threads);
    locals_deinit(&ledger->locals);
    thread_locals_deinit(&ledger->thread_locals);
    calls_deinit(&ledger->calls);
    charges_deinit(&ledger->charges);
    paths_deinit(&ledger->paths);
    code_deinit(&ledger->code);
    address_space_deinit(&ledger->space);
}

void ledger_zero(struct ledger *ledger)
{
    collectors_call(&ledger->collectors, zero);
    calls_zero(&ledger->calls);
    charges_zero(&ledger->charges);
}

static void make_wanted_paths(struct ledger *ledger)
{
    const struct census *census = &ledger->census;
    for (size_t i = 0; i < census->wanted_count; i++) {
        const uint64_t *window = ledger->stretch.words + census->wanted[i].start;
        uint32_t path = paths_next(&ledger->paths);
        charges_retire_path(&ledger->charges, path);
        paths_remember(&ledger->paths, path, window, census->wanted[i].hash, &ledger->passages);
        charges_watch_path(&ledger->charges, path, window);
    }
}

struct progress {
    size_t word;
    const struct miss *miss;
};

static void take_stretch(struct ledger *ledger, const uint64_t *words, size_t end,
                         struct progress *progress)
{
    struct stretch *stretch = &ledger->stretch;
    if (unlikely(locals_have_work(&ledger->locals, ledger->space.objects.clock)))
        locals_update(&ledger->locals, &ledger->code, &ledger->space.map);
    stretch->words = words + progress->word;
    stretch->offset = progress->word;
    stretch->room = end - progress->word;
    ledger->collecting = ledger->simulating && ledger->switched_on != (ledger->toggling_frames > 0);
    census_take(&ledger->census, stretch, ledger->stretch_words);

    uint64_t weight = ledger_follow_calls(ledger, progress->miss);
    size_t taken = weight_words(weight);
    bool is_whole = weight == stretch->weight;
    ledger->stretch_words = min(2 * (is_whole ? ledger->stretch_words : taken + 8), STRETCH_WORDS);
    ledger->space.objects.clock += weight >> WEIGHT_INSTRUCTIONS & WEIGHT_INSTRUCTION_MASK;
    struct observed_runs runs = {words,
                                 progress->word,
                                 progress->word + taken,
                                 progress->miss,
                                 .collecting = ledger->collecting,
                                 .weight = weight};
    progress->word += taken;
    if (!is_whole || !ledger->collecting)
        census_retract(&ledger->census, stretch, ledger->collecting ? taken : 0);
    if (ledger->collecting) {
        charge_strays(&ledger->charges, stretch);
        progress->miss = charge_misses(&ledger->charges, stretch, progress->miss);
        charges_review(&ledger->charges, stretch);
        if (is_whole)
            make_wanted_paths(ledger);
    }
    while (progress->miss->word < progress->word)
        progress->miss++;
    runs.misses_end = progress->miss;
    if (ledger->simulating)
        collectors_call(&ledger->collectors, observe, &runs);
}

void ledger_take(struct ledger *ledger, const struct chunk *chunk, const struct miss *misses)
{
    struct progress progress = {0, misses};
    const struct record *record = NULL;
    do {
        record = chunk_next_record(chunk, record);
        size_t end = record ? record->position : chunk->word_count;
        while (progress.word < end)
            take_stretch(ledger, chunk->words, end, &progress);
        if (record) {
            ledger_apply_record(ledger, record);
            collectors_call(&ledger->collectors, record, record);
        }
    } while (record);

    ledger->words_since_sweep += chunk->word_count;
    if (ledger->words_since_sweep > 1U << 29) {
        charges_sweep(&ledger->charges);
        calls_sweep(&ledger->calls);
        ledger->words_since_sweep = 0;
    }
}
