#include "objgrind/replay/relink.h"

#include <pthread.h>

static uint32_t busiest_module(const struct ledger *ledger, const char *name)
{
    const struct modules *modules = &ledger->space.modules;
    AUTO_FREE uint64_t *runs = xcalloc(modules->all.count, sizeof(*runs));
    vector_for_each (details, &ledger->code.details)
        runs[modules->functions.items[details->function].module] += details->swept_runs;
    uint32_t best = NO_FILE_MODULE;
    runs[best] = 0;
    for (uint32_t index = best + 1; index < modules->all.count; index++) {
        const struct module *module = &modules->all.items[index];
        bool is_wanted = name ? strcmp(basename(name), basename(module->path)) == 0
                              : module_is_users_own(module);
        if (is_wanted && runs[index] > runs[best])
            best = index;
    }
    return best;
}

static struct error *choose_module(struct linked_module *linked, const struct ledger *ledger,
                                   const char *name)
{
    linked->has_threads = ledger->threads.count > 1;
    linked->engine_module = busiest_module(ledger, name);
    if (linked->engine_module == NO_FILE_MODULE)
        return name ? error_new("--module=%s: no code of such a file was counted", name)
                    : error_new("all the code that was counted is the system's; --module=NAME "
                                "orders a file of it");
    const struct module *module = &ledger->space.modules.all.items[linked->engine_module];
    vector_for_each (row, &linked->profile.modules) {
        if (strcmp(row->path, module->path) == 0)
            linked->module = row - linked->profile.modules.items;
    }
    binary_link_symbols(module->binary, &linked->arena, &linked->symbols);
    return linked->symbols.count
               ? NULL
               : error_new("%s is stripped, and ordering needs its symbols", module->path);
}

struct error *linked_module_survey(struct linked_module *linked, const struct replay *replay,
                                   const char *name)
{
    struct engine_options options = replay->options;
    options.collect_jumps = true;
    linked->replay = replay;
    struct stage *engine = engine_stage_new(&options);
    struct error *error = replay_run(replay, engine);
    if (!error) {
        replay_profile(replay, engine, &linked->profile);
        error = choose_module(linked, engine_ledger(engine_of_stage(engine)), name);
    }
    stages_free(engine);
    return error;
}

void linked_module_deinit(struct linked_module *linked)
{
    profile_deinit(&linked->profile);
    vector_free(&linked->symbols);
    arena_deinit(&linked->arena);
}

/* The trials of instructions, or those of data. */
struct half {
    const struct linked_module *linked;
    uint32_t tlb_entries;
    struct link_trial *const *trials;
    size_t count;
    bool of_data;
    struct error *error;
};

/* An engine knows which runs are counted, and where the module lies. */
static void *run_half(void *argument)
{
    struct half *half = argument;
    const struct replay *replay = half->linked->replay;
    struct engine_options options = replay->options;
    options.detail = options.simulate_branches = options.collect_jumps = false;
    struct stage *engine = engine_stage_new(&options);
    bool has_work = false;
    for (size_t i = 0; i < half->count; i++) {
        if (half->trials[i]->of_data != half->of_data)
            continue;
        has_work = true;
        relocation_attach(engine_ledger(engine_of_stage(engine)), &options.machine,
                          half->tlb_entries, half->linked->engine_module, half->trials[i]);
    }
    half->error = has_work ? replay_run(replay, engine) : NULL;
    stages_free(engine);
    return NULL;
}

struct error *linked_module_try(const struct linked_module *linked, uint32_t tlb_entries,
                                struct link_trial *const *trials, size_t count)
{
    struct half code = {linked, tlb_entries, trials, count, false, NULL}, data = code;
    data.of_data = true;
    pthread_t thread;
    if (pthread_create(&thread, NULL, run_half, &data) != 0)
        return error_new("cannot start a thread");
    run_half(&code);
    pthread_join(thread, NULL);
    if (code.error && data.error)
        error_free(data.error);
    return code.error ?: data.error;
}
