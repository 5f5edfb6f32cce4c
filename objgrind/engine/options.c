#include "objgrind/engine/options.h"

#include <ctype.h>
#include <fnmatch.h>

#include "objgrind/engine/delay_options.h"
#include "objgrind/engine/topology.h"

const char *model_name(enum model model)
{
    return model == MODEL_CACHEGRIND ? "cachegrind" : "host";
}

/* Sets the flag if the value is `setting`. */
static struct error *parse_flag(const char *value, const char *setting, bool *flag)
{
    *flag = strcmp(value, setting) == 0;
    if (strcmp(value, "yes") != 0 && strcmp(value, "no") != 0)
        return error_new("the value must be yes or no");
    return NULL;
}

static struct error *parse_cache(struct engine_options *options, enum cache_name name,
                                 const char *value)
{
    bool is_none = name == CACHE_L2 && strcmp(value, "none") == 0;
    if (isalpha((unsigned char)*value) && !is_none) {
        options->cache_traits[name] = value;
        return cache_traits_parse(value, &(struct cache_geometry){0});
    }
    options->cache_given[name] = true;
    options->machine.caches[name] = (struct cache_geometry){0};
    return is_none ? NULL : cache_geometry_parse(name, value, &options->machine.caches[name]);
}

static struct error *parse_model(struct engine_options *options, const char *value)
{
    for (options->model = 0; options->model <= MODEL_CACHEGRIND; options->model++) {
        if (strcmp(value, model_name(options->model)) == 0)
            return NULL;
    }
    return error_new("the model must be host or cachegrind");
}

static struct error *parse_tracing(struct engine_options *options, const char *value)
{
    bool wanted;
    options->tracing = TRACE_ONLY;
    if (strcmp(value, "only") == 0)
        return NULL;
    TRY(parse_flag(value, "yes", &wanted));
    options->tracing = wanted ? TRACE_YES : TRACE_NO;
    return NULL;
}

static struct error *parse_counts(const char *value, uint32_t *const *counts, const char *form)
{
    enum {
        MOST = 4096
    };
    for (; *counts; counts++) {
        char *end;
        unsigned long count = strtoul(value, &end, 10);
        if (count < 1 || count > MOST || *end != (counts[1] ? ',' : '\0'))
            return error_new("the value must be %s from 1 to %d", form, MOST);
        **counts = count;
        value = end + 1;
    }
    return NULL;
}

static struct error *parse_value(struct engine_options *options, const char *name,
                                 const char *value)
{
    for (unsigned cache = 0; cache < CACHE_NAME_COUNT; cache++) {
        if (strcmp(name, cache_name_text(cache)) == 0)
            return parse_cache(options, cache, value);
    }
    if (is_delay_option(name))
        return delay_option_parse(&options->machine, name, value);
    if (strcmp(name, "model") == 0)
        return parse_model(options, value);
    struct core_layout *layout = &options->layout;
    if (strcmp(name, "topology") == 0)
        return parse_counts(value,
                            (uint32_t *[]){&layout->last_levels, &layout->l2s_per_last_level,
                                           &layout->cores_per_l2, NULL},
                            "LLS,L2S,CORES, each");
    if (strcmp(name, "smt") == 0)
        return parse_counts(value, (uint32_t *[]){&layout->threads_per_core, NULL}, "a number");
    if (strcmp(name, "separate-threads") == 0)
        return parse_flag(value, "yes", &options->separate_threads);
    if (strcmp(name, "trace") == 0)
        return parse_tracing(options, value);
    if (strcmp(name, "detail") == 0)
        return parse_flag(value, "yes", &options->detail);
    if (strcmp(name, "values") == 0)
        return parse_flag(value, "yes", &options->values);
    if (strcmp(name, "branch-sim") == 0)
        return parse_flag(value, "yes", &options->simulate_branches);
    if (strcmp(name, "collect-jumps") == 0)
        return parse_flag(value, "yes", &options->collect_jumps);
    if (strcmp(name, "instr-atstart") == 0)
        return parse_flag(value, "no", &options->skip_simulating_at_start);
    if (strcmp(name, "collect-atstart") == 0) {
        options->collect_at_start_given = true;
        return parse_flag(value, "no", &options->skip_collecting_at_start);
    }
    if (strcmp(name, "machine") == 0)
        options->machine_file = value;
    else if (strcmp(name, "objgrind-out-file") == 0)
        options->out_file = value;
    else if (strcmp(name, "monitor") == 0)
        options->monitor = value;
    else if (strcmp(name, "toggle-collect") == 0)
        vector_push(&options->toggle_functions, value);
    else if (strcmp(name, "alloc-fn") == 0)
        vector_push(&options->wrapper_functions, value);
    else
        return error_new("unknown option; `objgrind run --help` lists them");
    return value[0] ? NULL : error_new("the value is missing");
}

struct error *engine_options_parse(struct engine_options *options, const char *argument)
{
    const char *start = argument + (strncmp(argument, "--", 2) == 0 ? 2 : 0);
    const char *end = strchrnul(start, '=');
    AUTO_FREE char *name = xformat("%.*s", (int)(end - start), start);
    return error_wrap(parse_value(options, name, *end ? end + 1 : ""), "%s", argument);
}

/* Those that agree best with hardware counts; docs/model.md has the figures. */
static void add_hardware_traits(enum cache_name name, struct cache_geometry *cache)
{
    if (name == CACHE_D1 && cache->ways == 8)
        cache->replacement = REPLACE_PLRU;
    if (name == CACHE_L2 && cache->ways <= MOST_WAYS_WITHOUT_LRU)
        cache->replacement = REPLACE_RRIP;
    if (name > CACHE_D1 && cache->line < 1 << SMALL_PAGE_SHIFT)
        cache->page_shift = SMALL_PAGE_SHIFT;
}

/* Fills in what was not given from the host, or from the machine that a file describes. */
static struct error *take_topology(struct engine_options *options)
{
    bool has_layout = options->layout.last_levels;
    uint32_t siblings = max(options->layout.threads_per_core, 1);
    if (!has_layout)
        options->layout = (struct core_layout){1, 1, 1, 1};
    options->layout.threads_per_core = siblings;
    if (!options->machine_file && !memchr(options->cache_given, false, CACHE_NAME_COUNT))
        return NULL;
    struct topology topology;
    TRY(topology_read(options->machine_file, &topology));
    strcpy(options->processor, topology.processor);
    if (!has_layout)
        options->layout = topology.layout;
    options->layout.threads_per_core = siblings;
    for (unsigned name = 0; name < CACHE_NAME_COUNT; name++) {
        const struct cache_geometry *found = &topology.machine.caches[name];
        if (options->cache_given[name] || (name == CACHE_L2 && !found->bytes))
            continue;
        const char *source = options->machine_file ? options->machine_file : "this host";
        const char *cache = cache_name_text(name);
        if (!found->bytes || !found->ways || !found->line)
            return error_new("%s does not describe its %s cache in full; give --%s=bytes,ways,line",
                             source, cache, cache);
        TRY(error_wrap(cache_geometry_check(name, found), "give --%s, as that of %s is impossible",
                       cache, source));
        options->machine.caches[name] = *found;
        if (options->model == MODEL_HOST)
            add_hardware_traits(name, &options->machine.caches[name]);
    }
    if (options->model == MODEL_HOST)
        TRY(delay_options_fill_calibrated(&options->machine, options->processor));
    delay_options_fill(&options->machine, &topology.machine);
    return NULL;
}

static struct error *finish_cache(struct engine_options *options, enum cache_name name)
{
    struct cache_geometry *cache = &options->machine.caches[name];
    if (!cache->bytes)
        return options->cache_traits[name] ? error_new("there is no such cache") : NULL;
    if (options->cache_traits[name])
        TRY(cache_traits_parse(options->cache_traits[name], cache));
    if (cache->page_shift)
        cache->page_shift = options->machine.page_shift;
    if (options->model == MODEL_CACHEGRIND && cache_traits_text(cache))
        return error_new("--model=cachegrind cannot go with %s", cache_traits_text(cache));
    return cache_geometry_check(name, cache);
}

struct error *engine_options_finish(struct engine_options *options)
{
    if (options->values && options->toggle_functions.count)
        return error_new(
            "--values=yes cannot follow --toggle-collect; use the requests of objgrind.h");
    if (options->toggle_functions.count && !options->collect_at_start_given)
        options->skip_collecting_at_start = true;
    if (options->model == MODEL_CACHEGRIND) {
        if (options->machine.caches[CACHE_L2].bytes)
            return error_new("--model=cachegrind has no L2, so --L2 cannot go with it");
        options->cache_given[CACHE_L2] = true;
    }
    TRY(take_topology(options));
    delay_options_fill_usual(&options->machine);
    for (unsigned name = 0; name < CACHE_NAME_COUNT; name++)
        TRY(error_wrap(finish_cache(options, name), "--%s", cache_name_text(name)));
    return NULL;
}

void engine_options_deinit(struct engine_options *options)
{
    vector_free(&options->toggle_functions);
    vector_free(&options->wrapper_functions);
}

static bool pattern_matches(const char *pattern, const char *text)
{
    return text && (strcmp(pattern, text) == 0 || fnmatch(pattern, text, FNM_NOESCAPE) == 0);
}

bool patterns_match(const pattern_list *patterns, const char *name, const char *symbol)
{
    /* Callgrind's names have parameters, so its users write "solve(*)". */
    AUTO_FREE char *with_parameters = name && patterns->count ? xformat("%s()", name) : NULL;
    vector_for_each (pattern, patterns) {
        if (pattern_matches(*pattern, name) || pattern_matches(*pattern, symbol) ||
            pattern_matches(*pattern, with_parameters))
            return true;
    }
    return false;
}
