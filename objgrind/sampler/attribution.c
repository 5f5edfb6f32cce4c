#include "objgrind/sampler/attribution.h"

#include <linux/perf_event.h>

#include "objgrind/engine/catalogue.h"
#include "objgrind/profile/uses.h"
#include "objgrind/sampler/heap_log.h"

void attribution_init(struct attribution *attribution, enum sample_source source,
                      const pattern_list *wrapper_functions)
{
    *attribution = (struct attribution){.source = source};
    processes_init(&attribution->processes, wrapper_functions);
}

void attribution_deinit(struct attribution *attribution)
{
    vector_for_each (recipes, &attribution->recipes)
        address_recipes_deinit(recipes);
    vector_free(&attribution->recipes);
    vector_free(&attribution->tallies);
    index_map_deinit(&attribution->tally_by_key);
    processes_deinit(&attribution->processes);
}

/* The older encoding has a bit for each level, and says whether that level hit or missed. */
static int level_from_bits(unsigned bits)
{
    enum {
        BEYOND_CACHES = PERF_MEM_LVL_LOC_RAM | PERF_MEM_LVL_REM_RAM1 | PERF_MEM_LVL_REM_RAM2 |
                        PERF_MEM_LVL_REM_CCE1 | PERF_MEM_LVL_REM_CCE2 | PERF_MEM_LVL_IO |
                        PERF_MEM_LVL_UNC
    };
    if (bits & BEYOND_CACHES)
        return EVENT_LEVELS;
    if (bits & PERF_MEM_LVL_L3)
        return 2;
    if (bits & (PERF_MEM_LVL_L2 | PERF_MEM_LVL_LFB))
        return 1;
    return bits & PERF_MEM_LVL_L1 ? 0 : UNKNOWN_LEVEL;
}

/* A hit in a fill buffer has missed L1; where its line came from is not told. */
static int level_from_number(unsigned number)
{
    enum {
        L2_MISS_BUFFER = 5 /* Newer than the oldest headers that we build with */
    };
    if (number == PERF_MEM_LVLNUM_L1)
        return 0;
    if (number == PERF_MEM_LVLNUM_L2 || number == PERF_MEM_LVLNUM_LFB)
        return 1;
    bool is_cache = number <= L2_MISS_BUFFER || number == PERF_MEM_LVLNUM_ANY_CACHE;
    return is_cache ? 2 : EVENT_LEVELS;
}

int levels_missed(uint64_t data_source)
{
    union perf_mem_data_src source = {.val = data_source};
    bool has_number = source.mem_lvl_num && source.mem_lvl_num != PERF_MEM_LVLNUM_NA;
    int level =
        has_number ? level_from_number(source.mem_lvl_num) : level_from_bits(source.mem_lvl);
    if (!(source.mem_op & PERF_MEM_OP_LOAD) || level == UNKNOWN_LEVEL)
        return UNKNOWN_LEVEL;
    bool missed = (source.mem_lvl & (PERF_MEM_LVL_MISS | PERF_MEM_LVL_HIT)) == PERF_MEM_LVL_MISS;
    return source.mem_remote ? EVENT_LEVELS : min(level + missed, EVENT_LEVELS);
}

/* A timer's interrupt waits for the slow instruction, and so lands just after it. 0 if unknown. */
static uint64_t recover_address(struct attribution *attribution, const struct sample *sample,
                                struct code_place *place)
{
    const struct modules *modules = &attribution->processes.space.modules;
    struct binary *binary = modules_binary(modules, place->module);
    if (!binary || !sample->has_registers)
        return 0;
    vector_resize(&attribution->recipes, modules->all.count);
    const struct address_recipe *recipe =
        address_recipe_before(&attribution->recipes.items[place->module], binary, place->address);
    if (!recipe)
        return 0;
    uint64_t values[NO_REGISTER + 1] = {[BASE_IS_IMAGE] = sample->ip - place->address};
    memcpy(values, sample->registers, sizeof(sample->registers));
    place->address = recipe->instruction;
    return values[recipe->base] + values[recipe->index] * recipe->scale + recipe->displacement;
}

static uint32_t object_of(struct processes *processes, uint64_t address)
{
    if (address && !is_kernel_address(address))
        return processes_object_at(processes, address);
    return objects_named(&processes->space.objects, OBJECT_OTHER,
                         address ? "(kernel)" : NO_ADDRESS_OBJECT);
}

static struct sample_tally *tally_of(struct attribution *attribution, struct code_place place,
                                     uint32_t object)
{
    uint64_t key = hash_mix(hash_mix(0, key_pair(place.module, object)), place.address);
    uint32_t index = index_map_intern(&attribution->tally_by_key, key, attribution->tallies.count);
    if (index == attribution->tallies.count)
        vector_push(&attribution->tallies, {.place = place, .object = object});
    return &attribution->tallies.items[index];
}

static void add_sample(struct attribution *attribution, const struct incident *incident)
{
    const struct sample *sample = &incident->sample;
    /* IBS tags any operation, and most touch no memory. */
    if (attribution->source != SOURCE_TIMER && !sample->address &&
        !(sample->data_source & (PERF_MEM_OP_LOAD | PERF_MEM_OP_STORE)))
        return;
    struct processes *processes = &attribution->processes;
    processes_enter(processes, incident->pid);
    struct code_place place = modules_place(&processes->space.modules, sample->ip);
    /* The logging of allocations is no part of the program. */
    if (strcmp(basename(processes->space.modules.all.items[place.module].path), PRELOAD_NAME) == 0)
        return;
    uint64_t address = attribution->source == SOURCE_TIMER
                           ? recover_address(attribution, sample, &place)
                           : sample->address;
    struct sample_tally *tally = tally_of(attribution, place, object_of(processes, address));
    tally->samples++;
    tally->latency += sample->weight;
    int missed = levels_missed(sample->data_source);
    tally->loads.accesses += missed != UNKNOWN_LEVEL;
    for (int level = 0; level < missed; level++)
        tally->loads.misses[level]++;
}

uint32_t attribution_add(struct attribution *attribution, const struct incident *incident)
{
    struct objects *objects = &attribution->processes.space.objects;
    attribution->start_time = attribution->start_time ?: incident->time;
    if (incident->time > attribution->start_time + objects->clock)
        objects->clock = incident->time - attribution->start_time;
    if (incident->kind == INCIDENT_SAMPLE)
        add_sample(attribution, incident);
    else if (incident->kind == INCIDENT_LOST)
        attribution->lost += incident->lost;
    else if (incident->kind != INCIDENT_NONE)
        return processes_apply(&attribution->processes, incident);
    return 0;
}

static struct profile_use *use_of(struct profile *profile, struct index_map *uses,
                                  const struct profile_cost *row)
{
    uint32_t region = profile_region_of(profile, row->instruction);
    const struct profile_instruction *instruction = &profile->instructions.items[row->instruction];
    /* Regions are renumbered as loops are added, and a function's complement is not. */
    uint32_t stable = instruction->loop == NO_INDEX ? ~instruction->function : instruction->loop;
    uint32_t use = index_map_intern(uses, key_pair(stable, row->object), profile->uses.count);
    if (use == profile->uses.count)
        vector_push(&profile->uses, {.function = region_function(profile, region),
                                     .loop = instruction->loop,
                                     .object = row->object});
    return &profile->uses.items[use];
}

static int by_place_and_object(const void *left, const void *right)
{
    const struct sample_tally *a = left, *b = right;
    return compare_values(a->place.module, b->place.module)
               ?: compare_values(a->place.address, b->place.address) ?: compare_values(a->object, b->object);
}

void attribution_export(struct attribution *attribution, struct profile *profile)
{
    struct address_space *space = &attribution->processes.space;
    CLEANUP(catalogue_deinit) struct catalogue catalogue = {.space = space, .profile = profile};
    CLEANUP(index_map_deinit) struct index_map uses = {0};
    profile->source =
        string_table_intern(&profile->strings, sample_source_names[attribution->source]);
    profile->events = event_bit(EVENT_SAMPLES);
    profile->lost_samples = attribution->lost;
    profile->complete = true;
    vector_sort(&attribution->tallies, by_place_and_object);
    vector_for_each (tally, &attribution->tallies) {
        struct costs costs = {
            .of = {[EVENT_SAMPLES] = tally->samples, [EVENT_LATENCY] = tally->latency}};
        profile->events |= costs_nonzero(&costs);
        uint32_t function = modules_function_at(&space->modules, tally->place);
        struct profile_cost row = {
            .instruction = catalogue_instruction(&catalogue, function, tally->place.address)};
        row.object = catalogue_object(&catalogue, tally->object);
        row.counts = profile_store_counts(profile, &costs);
        vector_push(&profile->costs, row);
        if (tally->loads.accesses)
            seen_counts_add(&use_of(profile, &uses, &row)->seen, &tally->loads);
    }
    catalogue_finish(&catalogue);
}
