#include "objgrind/profile/merge.h"
#include "objgrind/profile/rollup.h"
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
    workload->instructions = profile_totals(profile).of[EVENT_IR];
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
    if (!event_set_has(profile->events, EVENT_DLMR))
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
