#include "objgrind/profile/merge.h"
#include "objgrind/profile/rollup.h"
#include "objgrind/profile/sampling.h"
#include "placement/solver/workload.h"

struct import {
    struct workload *workload;
    const struct profile *profile;
    uint32_t *modules; /* The workload's number for each of the profile's */
};

static struct module_address address_in(const struct import *import, uint32_t module,
                                        uint64_t address)
{
    return (struct module_address){module == NO_INDEX ? NO_INDEX : import->modules[module],
                                   address};
}

static void add_object(const struct import *import, const struct profile_object *source,
                       const struct costs *costs)
{
    struct workload_object *object = workload_object(import->workload, source->name);
    object->kind = source->kind;
    object->bytes = source->bytes;
    object->pages = source->total_bytes;
    object->load_misses += costs->of[EVENT_DLMR];
    object->stores += costs->of[EVENT_DLMW]; /* Unless write-backs were simulated */
    if (source->kind == OBJECT_STATIC && source->address)
        object->symbol = address_in(import, source->module, source->address);
    bool is_allocated = source->kind == OBJECT_HEAP || source->kind == OBJECT_MAPPING;
    if (is_allocated && source->died && source->died >= source->born) {
        object->born = source->born;
        object->died = source->died;
    }
}

static void add_frames(const struct import *import)
{
    struct workload *workload = import->workload;
    vector_for_each (frame, &import->profile->allocation_frames) {
        const char *name = import->profile->objects.items[frame->object].name;
        struct workload_object *object = workload_object(workload, name);
        struct source_position source = {
            string_table_intern(&workload->strings, frame->source.file), frame->source.line};
        struct module_address at = address_in(import, frame->module, frame->return_address);
        vector_push(&object->frames,
                    (struct context_frame){frame->depth, at, source, frame->least_bytes});
    }
}

/* What each sample stands for: a period of events, or of time that is all spent on memory. */
static double loads_for_each_sample(const struct profile *profile, const char **estimate)
{
    enum {
        LOAD_NANOSECONDS = 100,
        PAGE_LINES = 64
    };
    double period = (double)max(profile->sample_period, 1);
    switch (profile_sample_source(profile)) {
    case SOURCE_TIMER:
        *estimate = "Each 100 ns counts as one load from memory, so the gain is an upper bound.";
        return (profile->sample_period ? period : 250000) / LOAD_NANOSECONDS;
    case SOURCE_PAGE_FAULTS:
        *estimate = "Each counts as one load of every line of its page.";
        return period * PAGE_LINES;
    default:
        *estimate = profile_has_sampled_levels(profile)
                        ? "Misses are the samples that memory served, times the period."
                        : "No level is told, so misses are all the samples, times the period.";
        return period;
    }
}

static void add_sampled_misses(struct workload *workload, const struct profile *profile,
                               const struct costs *costs)
{
    AUTO_FREE uint64_t *from_memory = xcalloc(profile->objects.count + 1, sizeof(*from_memory));
    vector_for_each (use, &profile->uses)
        from_memory[use->object] += use->seen.misses[EVENT_LEVELS - 1];
    bool has_levels = profile_has_sampled_levels(profile);
    double scale = loads_for_each_sample(profile, &workload->sample_estimate);
    workload->sample_meaning = sample_meaning(profile_sample_source(profile));
    for (size_t i = 0; i < profile->objects.count; i++) {
        const char *name = profile->objects.items[i].name;
        double misses = scale * (double)(has_levels ? from_memory[i] : costs[i].of[EVENT_SAMPLES]);
        if (strcmp(name, NO_ADDRESS_OBJECT) != 0)
            workload_object(workload, name)->load_misses += (uint64_t)min(misses, 0x1p62);
    }
}

static void import_profile(struct workload *workload, const struct profile *profile)
{
    AUTO_FREE uint32_t *modules = xcalloc(profile->modules.count + 1, sizeof(*modules));
    for (size_t i = 0; i < profile->modules.count; i++)
        modules[i] = workload_module(workload, profile->modules.items[i].path,
                                     profile->modules.items[i].build_id);
    struct import import = {workload, profile, modules};
    AUTO_FREE struct costs *costs = profile_costs_by_object(profile);
    for (size_t i = 0; i < profile->objects.count; i++)
        add_object(&import, &profile->objects.items[i], &costs[i]);
    add_frames(&import);
    if (profile_is_sampled(profile))
        add_sampled_misses(workload, profile, costs);
    workload->instructions = profile_totals(profile).of[EVENT_IR] ?: profile->counted.instructions;
    workload->incomplete = !profile->complete;
    workload->ranks = max(profile->ranks, 1);
    /* Each rank has its own clock, so one's early objects may meet another's late ones. */
    if (workload->ranks > 1)
        workload_forget_lifetimes(workload);
    workload_import_traffic(workload, profile);
}

/* Ranks share no page, so each rounds by itself. `total_bytes`, which merging sums, gets pages. */
static void count_pages(struct profile *profile, uint64_t page)
{
    vector_for_each (object, &profile->objects)
        object->total_bytes = pages_for(max(object->bytes, 1), page);
}

void workload_take_profile(struct workload *workload, struct profile *profile, uint64_t page)
{
    count_pages(profile, page);
    import_profile(workload, profile);
}

static struct error *read_rank(struct profile *profile, const char *path, uint64_t page)
{
    TRY(profile_read(profile, path));
    if (!profile_is_sampled(profile) && !event_set_has(profile->events, EVENT_DLMR))
        return error_new("%s has no last-level load misses (DLmr) to place by", path);
    count_pages(profile, page);
    return NULL;
}

struct error *workload_read_profiles(struct workload *workload, char *const *paths, size_t count,
                                     uint64_t page)
{
    CLEANUP(merger_deinit) struct merger merger = {0};
    for (size_t i = 0; i < count; i++) {
        CLEANUP(profile_deinit) struct profile profile = {0};
        TRY(read_rank(&profile, paths[i], page));
        if (count == 1) {
            import_profile(workload, &profile);
            return NULL;
        }
        TRY(error_wrap(merger_add(&merger, &profile), "%s", paths[i]));
    }
    import_profile(workload, merger_finish(&merger));
    return NULL;
}
