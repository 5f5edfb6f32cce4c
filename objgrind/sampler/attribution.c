#include "objgrind/sampler/attribution.h"

#include "objgrind/engine/catalogue.h"
#include "objgrind/engine/preparation.h"
#include "objgrind/profile/uses.h"
#include "objgrind/sampler/heap_log.h"

void attribution_init(struct attribution *attribution, enum sample_source source,
                      const pattern_list *wrapper_functions)
{
    *attribution = (struct attribution){.source = source};
    processes_init(&attribution->processes, wrapper_functions);
    patterns_init(&attribution->patterns, &attribution->processes.space);
}

void attribution_deinit(struct attribution *attribution)
{
    vector_for_each (recipes, &attribution->recipes)
        address_recipes_deinit(recipes);
    vector_free(&attribution->recipes);
    vector_free(&attribution->tallies);
    index_map_deinit(&attribution->tally_by_key);
    patterns_deinit(&attribution->patterns);
    sharing_deinit(&attribution->sharing);
    thread_samples_deinit(&attribution->threads);
    processes_deinit(&attribution->processes);
}

/* An instruction, and an address in the object that it touched, or 0. */
struct touch {
    struct code_place place;
    uint64_t address;
    bool is_exact;
};

/* A timer's interrupt waits for the slow instruction, and so lands just after it. */
static struct touch recover_touch(struct attribution *attribution, const struct sample *sample,
                                  struct code_place place)
{
    const struct modules *modules = &attribution->processes.space.modules;
    struct binary *binary = modules_binary(modules, place.module);
    vector_resize(&attribution->recipes, modules->all.count);
    const struct address_recipe *recipe =
        binary && sample->has_registers
            ? address_recipe_before(&attribution->recipes.items[place.module], binary,
                                    place.address)
            : NULL;
    if (!recipe)
        return (struct touch){.place = place};
    uint64_t values[BASE_IS_IMAGE + 1] = {[BASE_IS_IMAGE] = sample->ip - place.address};
    memcpy(values, sample->registers, sizeof(sample->registers));
    uint64_t address =
        values[recipe->base] + values[recipe->index] * recipe->scale + recipe->displacement;
    /* The end of a list leaves only a field's offset. */
    return (struct touch){
        {place.module, recipe->instruction}, address < 4096 ? 0 : address, recipe->is_exact};
}

static struct span block_of(struct processes *processes, uint64_t address)
{
    if (address && !is_kernel_address(address))
        return processes_block_at(processes, address);
    return (struct span){.object = objects_named(&processes->space.objects, OBJECT_OTHER,
                                                 address ? "(kernel)" : NO_ADDRESS_OBJECT)};
}

static uint32_t tally_of(struct attribution *attribution, struct code_place place, uint32_t object)
{
    uint64_t key = hash_mix(hash_mix(0, key_pair(place.module, object)), place.address);
    uint32_t index = index_map_intern(&attribution->tally_by_key, key, attribution->tallies.count);
    if (index < attribution->tallies.count)
        return index;
    struct modules *modules = &attribution->processes.space.modules;
    struct binary *binary = modules_binary(modules, place.module);
    struct sample_tally tally = {place, modules_function_at(modules, place), .object = object};
    tally.bytes = binary ? access_bytes(binary, place.address, &tally.writes) : 0;
    return vector_push(&attribution->tallies, tally);
}

static void count_sample(struct attribution *attribution, struct seen_sample *seen)
{
    struct sample_tally *tally = &attribution->tallies.items[seen->tally];
    tally->samples++;
    tally->latency += seen->latency;
    tally->loads.accesses += seen->source.levels_missed != UNKNOWN_LEVEL;
    for (int level = 0; level < seen->source.levels_missed; level++)
        tally->loads.misses[level]++;
    /* Without the code, the address's alignment is the best guess at the size. */
    unsigned aligned = 1U << __builtin_ctzll(seen->address | sizeof(uint64_t));
    seen->bytes = min(tally->bytes ?: aligned, SAMPLED_LINE_BYTES);
    seen->writes = tally->writes || seen->source.is_store;
    struct element_place place = patterns_add(&attribution->patterns, seen);
    thread_samples_add(&attribution->threads, seen);
    if (seen->address && attribution->processes.most_threads > 1 &&
        attribution->source != SOURCE_PAGE_FAULTS)
        sharing_add(&attribution->sharing, seen, place);
}

static void add_sample(struct attribution *attribution, const struct incident *incident)
{
    const struct sample *sample = &incident->sample;
    struct processes *processes = &attribution->processes;
    struct seen_sample seen = {.time = incident->time,
                               .thread = processes_enter_thread(processes, incident),
                               .latency = sample->weight,
                               .source = data_source_read(sample->data_source)};
    seen.process = processes->current;
    if (incident->kind == INCIDENT_FIRST_TOUCH || attribution->source == SOURCE_PAGE_FAULTS)
        thread_samples_add_fault(&attribution->threads, seen.process, seen.thread, sample->address);
    /* IBS tags any operation, and most touch no memory. */
    if (incident->kind == INCIDENT_FIRST_TOUCH ||
        (attribution->source != SOURCE_TIMER && !sample->address && !seen.source.is_load &&
         !seen.source.is_store))
        return;
    struct code_place place = modules_place(&processes->space.modules, sample->ip);
    /* The logging of allocations is no part of the program. */
    if (strcmp(basename(processes->space.modules.all.items[place.module].path), PRELOAD_NAME) == 0)
        return;
    struct touch touch = attribution->source == SOURCE_TIMER
                             ? recover_touch(attribution, sample, place)
                             : (struct touch){place, sample->address, true};
    seen.block = block_of(processes, touch.address);
    seen.address = touch.is_exact && seen.block.high ? touch.address : 0;
    seen.tally = tally_of(attribution, touch.place, seen.block.object);
    count_sample(attribution, &seen);
}

uint32_t attribution_add(struct attribution *attribution, const struct incident *incident)
{
    struct objects *objects = &attribution->processes.space.objects;
    attribution->start_time = attribution->start_time ?: incident->time;
    if (incident->time > attribution->start_time + objects->clock)
        objects->clock = incident->time - attribution->start_time;
    if (incident->kind == INCIDENT_SAMPLE || incident->kind == INCIDENT_FIRST_TOUCH)
        add_sample(attribution, incident);
    else if (incident->kind == INCIDENT_LOST)
        attribution->lost += incident->lost;
    else if (incident->kind != INCIDENT_NONE)
        return processes_apply(&attribution->processes, incident);
    return 0;
}

void attribution_prepare(struct attribution *attribution)
{
    while (attribution->prepared_tallies < attribution->tallies.count)
        prepare_function(&attribution->processes.space.modules,
                         attribution->tallies.items[attribution->prepared_tallies++].function);
}

static int by_place(const void *left, const void *right)
{
    const struct code_place *a = left, *b = right;
    return compare_values(a->module, b->module) ?: compare_values(a->address, b->address);
}

/* A row for each tally. Its instructions go in order of address, as a simulation's do. */
static void export_costs(struct attribution *attribution, struct catalogue *catalogue)
{
    struct profile *profile = catalogue->profile;
    AUTO_VECTOR(struct sample_tally, sorted);
    vector_for_each (tally, &attribution->tallies)
        vector_push(&sorted, *tally);
    vector_sort(&sorted, by_place);
    vector_for_each (tally, &sorted)
        catalogue_instruction(catalogue, tally->function, tally->place.address);
    vector_for_each (tally, &attribution->tallies) {
        struct profile_cost row = {
            .instruction = catalogue_instruction(catalogue, tally->function, tally->place.address),
            .object = catalogue_object(catalogue, tally->object),
            .counts = store_samples(profile, tally->samples, tally->latency)};
        vector_push(&profile->costs, row);
    }
}

static void export_details(struct attribution *attribution, struct catalogue *catalogue)
{
    struct profile *profile = catalogue->profile;
    AUTO_VECTOR(uint32_t, rows);
    vector_for_each (cost, &profile->costs)
        vector_push(&rows, cost->instruction);
    patterns_export(&attribution->patterns, catalogue, rows.items);
    /* Here only the loads whose level is known count. */
    vector_for_each (use, &profile->uses)
        use->seen = (struct seen_counts){0};
    for (size_t i = 0; i < rows.count; i++)
        seen_counts_add(&profile->uses.items[rows.items[i]].seen,
                        &attribution->tallies.items[i].loads);
    if (attribution->processes.most_threads < 2)
        return;
    thread_samples_export(&attribution->threads, profile, rows.items,
                          attribution->processes.most_threads);
    sharing_export(&attribution->sharing, profile);
}

void attribution_export(struct attribution *attribution, struct profile *profile)
{
    CLEANUP(catalogue_deinit)
    struct catalogue catalogue = {.space = &attribution->processes.space, .profile = profile};
    profile->source =
        string_table_intern(&profile->strings, sample_source_names[attribution->source]);
    profile->events = event_bit(EVENT_SAMPLES);
    profile->lost_samples = attribution->lost;
    profile->complete = true;
    export_costs(attribution, &catalogue);
    export_details(attribution, &catalogue);
    catalogue_finish(&catalogue);
}
