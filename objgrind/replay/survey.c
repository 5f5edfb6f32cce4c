/* The survey is one more collector in an engine. Until it is exported, objects are the engine's. */
#include "objgrind/replay/survey.h"

#include "objgrind/engine/ledger.h"
#include "objgrind/replay/shared_blocks.h"
#include "objgrind/replay/stall_sample.h"

enum {
    SAMPLED_STRETCHES = 24, /* One in so many */
    SMALLEST_ARRIVAL = 4096,
};

/* Boyer and Moore's: if a value has a majority, it is the one left standing. */
struct vote {
    int64_t value;
    uint64_t lead;
};

static void vote_for(struct vote *vote, int64_t value)
{
    if (!vote->lead)
        vote->value = value;
    vote->lead += vote->value == value ? 1 : -1;
}

struct walker {
    uint32_t segment, instruction, object, access_bytes;
    uint64_t address;
    int64_t delta;
    struct vote stride;
    uint64_t accesses, repeats, misses;
};

struct watched_object {
    struct survey_object public;
    uint64_t address; /* Of its last access by a long stride */
    struct vote step;
};

struct surveyor {
    struct survey *survey;
    struct ledger *ledger;
    struct stall_sample *stalls;
    uint64_t stretches, heap_records;
    VECTOR(struct watched_object) objects;
    VECTOR(struct walker) walkers;
    struct index_map walker_numbers, block_numbers;
};

static struct watched_object *watched(struct surveyor *surveyor, uint32_t object)
{
    if (object >= surveyor->objects.count)
        vector_resize(&surveyor->objects, object + 1);
    return &surveyor->objects.items[object];
}

static void add_block(struct surveyor *surveyor, struct survey_block block)
{
    struct survey_object *object = &watched(surveyor, block.object)->public;
    uint64_t key = hash_mix(hash_mix(block.object, block.address), block.bytes);
    if (block.bytes < SURVEY_SMALLEST_BLOCK || object->has_more_blocks ||
        index_map_get(&surveyor->block_numbers, key) != NO_INDEX)
        return;
    object->has_more_blocks = object->block_count++ == SURVEY_MOST_BLOCKS;
    index_map_put(&surveyor->block_numbers, key, vector_push(&surveyor->survey->blocks, block));
}

static void note_record(void *state, const struct record *record)
{
    struct surveyor *surveyor = state;
    surveyor->heap_records += record->kind == RECORD_ALLOCATE || record->kind == RECORD_FREE;
    surveyor->survey->has_threads |= record->kind == RECORD_THREAD_CREATE && record->payload[0];
    if (record->kind != RECORD_ALLOCATE)
        return;
    const struct allocate_record *block = (const struct allocate_record *)record->payload;
    const struct range *range =
        range_set_next(&surveyor->ledger->space.map.layers[LAYER_HEAP], block->address);
    uint32_t object = range && range->start == block->address ? range->value : OTHER_OBJECT;
    __auto_type runs = &surveyor->survey->allocations;
    if (!runs->count || vector_last(runs)->object != object ||
        vector_last(runs)->count == UINT32_MAX)
        vector_push(runs, {object, 0});
    vector_last(runs)->count++;
    watched(surveyor, object)->public.is_allocated = true;
    add_block(surveyor, (struct survey_block){block->address, block->bytes, object});
    if (block->bytes >= SMALLEST_ARRIVAL && !watched(surveyor, object)->public.has_more_blocks)
        vector_push(&surveyor->survey->arrivals,
                    {surveyor->heap_records - 1, block->address, block->bytes});
}

/* No record tells of a local array, a named range or a part of a mapping: they are come upon. */
static void note_other_block(struct surveyor *surveyor, uint64_t address)
{
    struct span span = object_map_find(&surveyor->ledger->space.map, address);
    const struct object *object = &surveyor->ledger->space.objects.all.items[span.object];
    if (span.object > ALLOCATOR_OBJECT && !object->is_thread_stack &&
        !(object->kind == OBJECT_STATIC && object->module != NO_INDEX) &&
        !watched(surveyor, span.object)->public.is_allocated)
        add_block(surveyor, (struct survey_block){span.low, span.high - span.low, span.object});
}

/* By instruction, since one may stand in many segments, even in one turn of its loop. */
static struct walker *walker_of(struct surveyor *surveyor, uint32_t number, unsigned access,
                                uint64_t word)
{
    struct object_map *map = &surveyor->ledger->space.map;
    uint64_t address = data_address(word);
    uint32_t object = object_map_owner(map, address);
    const struct segment *segment = segment_at(surveyor->ledger->code.segments, number);
    struct segment_access site = segment->accesses[access];
    uint64_t key = hash_mix(hash_mix(0, segment_instruction_address(segment, site.instruction)),
                            key_pair(object, site.flags));
    uint32_t index = index_map_intern(&surveyor->walker_numbers, key, surveyor->walkers.count);
    if (index == surveyor->walkers.count) {
        vector_push(&surveyor->walkers,
                    {number, site.instruction, object, .access_bytes = site.bytes});
        note_other_block(surveyor, address);
    }
    return &surveyor->walkers.items[index];
}

static void step_walker(struct surveyor *surveyor, struct walker *walker, uint64_t address)
{
    int64_t delta = address - walker->address;
    bool repeats = delta == walker->delta;
    walker->address = address;
    walker->delta = delta;
    walker->accesses++;
    if (!repeats)
        return;
    walker->repeats++;
    vote_for(&walker->stride, delta);
    if (labs(delta) < SURVEY_SMALLEST_BLOCK)
        return;
    struct watched_object *object = watched(surveyor, walker->object);
    if (labs((int64_t)(address - object->address)) >= SURVEY_SMALLEST_BLOCK)
        vote_for(&object->step, labs((int64_t)(address - object->address)));
    object->address = address;
}

static void sample(struct surveyor *surveyor, const struct observed_runs *runs)
{
    const struct miss *miss = runs->misses;
    for (size_t i = runs->from, fetch = i; i < runs->to; i++) {
        uint64_t word = runs->words[i];
        if (word_is_fetch(word)) {
            fetch = i;
            continue;
        }
        struct walker *walker =
            walker_of(surveyor, fetch_segment(runs->words[fetch]), i - fetch - 1, word);
        step_walker(surveyor, walker, data_address(word));
        while (miss < runs->misses_end && miss->word < i)
            miss++;
        walker->misses += miss < runs->misses_end && miss->word == i;
    }
}

static void observe(void *state, const struct observed_runs *runs)
{
    struct surveyor *surveyor = state;
    if (runs->collecting == surveyor->survey->switches.count % 2)
        vector_push(&surveyor->survey->switches, surveyor->survey->words);
    surveyor->survey->words += runs->to - runs->from;
    stall_sample_take(surveyor->stalls, runs);
    if (!runs->collecting || runs->misses == runs->misses_end)
        return;
    /* A small run is looked at whole, and later ever less of it. */
    uint64_t stretch = surveyor->stretches++;
    if (hash_mix(0, stretch) % min(1 + stretch / 256, SAMPLED_STRETCHES) == 0)
        sample(surveyor, runs);
}

static void zero(void *state)
{
    stall_sample_zero(((struct surveyor *)state)->stalls);
}

static void add_static_blocks(struct surveyor *surveyor, uint32_t number)
{
    const struct address_space *space = &surveyor->ledger->space;
    const struct object *object = &space->objects.all.items[number];
    vector_for_each (image, &space->modules.images) {
        if (object->kind == OBJECT_STATIC && object->symbol && image->module == object->module)
            add_block(surveyor, (struct survey_block){image->bias + object->symbol->address,
                                                      object->symbol->bytes, number});
    }
}

static void describe_shape(const struct binary_type *type, struct survey_object *object)
{
    if (!type || type->kind != BINARY_TYPE_ARRAY)
        return;
    object->element_bytes = type->element->bytes;
    object->is_column_major = type->is_column_major;
    if (type->dimension_count > 1)
        object->row_bytes = object->element_bytes *
                            type->dimensions[type->is_column_major ? 0 : type->dimension_count - 1];
}

static void export_objects(struct surveyor *surveyor, struct catalogue *catalogue)
{
    struct survey *survey = surveyor->survey;
    vector_for_each (run, &survey->allocations)
        run->object = catalogue_object(catalogue, run->object);
    /* What the caller's catalogue adds later is never asked about. */
    survey->objects = xcalloc(surveyor->ledger->space.objects.all.count, sizeof(*survey->objects));
    for (size_t index = 0; index < catalogue->engine_objects.count; index++) {
        uint32_t number = catalogue->engine_objects.items[index];
        add_static_blocks(surveyor, number);
        survey->objects[index] = watched(surveyor, number)->public;
        survey->objects[index].step = watched(surveyor, number)->step.value;
        describe_shape(object_type(&catalogue->space->sites, number), &survey->objects[index]);
    }
    size_t kept = 0;
    vector_for_each (block, &survey->blocks) {
        block->object = index_map_get(&catalogue->objects, block->object);
        if (block->object != NO_INDEX && !survey->objects[block->object].has_more_blocks)
            survey->blocks.items[kept++] = *block;
    }
    survey->blocks.count = kept;
}

static void export_code(struct surveyor *surveyor, struct catalogue *catalogue)
{
    struct survey *survey = surveyor->survey;
    const struct code *code = &surveyor->ledger->code;
    for (uint32_t segment = 0; segment < code->details.count; segment++) {
        const struct segment_details *details = &code->details.items[segment];
        vector_push(&survey->segment_starts,
                    details->swept_runs ? survey->segment_instructions.count : NO_INDEX);
        unsigned count = segment_at(code->segments, segment)->instruction_count;
        for (unsigned i = 0; details->swept_runs && i < count; i++)
            vector_push(&survey->segment_instructions,
                        catalogue_instruction(catalogue, details->function,
                                              code_place_of(code, segment, i).address));
    }
}

static void export_survey(void *state, struct catalogue *catalogue)
{
    struct surveyor *surveyor = state;
    struct survey *survey = surveyor->survey;
    export_objects(surveyor, catalogue);
    export_code(surveyor, catalogue);
    vector_for_each (walker, &surveyor->walkers) {
        uint32_t start = survey->segment_starts.items[walker->segment];
        uint32_t object = index_map_get(&catalogue->objects, walker->object);
        if (start != NO_INDEX && object != NO_INDEX)
            vector_push(&survey->walks,
                        {survey->segment_instructions.items[start + walker->instruction], object,
                         2 * walker->repeats > walker->accesses ? walker->stride.value : 0,
                         walker->access_bytes, walker->misses});
    }
}

static void surveyor_deinit(void *state)
{
    struct surveyor *surveyor = state;
    stall_sample_deinit(surveyor->stalls);
    sparse_free(surveyor->stalls, sizeof(*surveyor->stalls));
    vector_free(&surveyor->objects);
    vector_free(&surveyor->walkers);
    index_map_deinit(&surveyor->walker_numbers);
    index_map_deinit(&surveyor->block_numbers);
}

static int by_address(const void *left, const void *right)
{
    const struct survey_block *a = left, *b = right;
    return compare_values(a->address, b->address) ?: compare_values(a->object, b->object);
}

struct error *survey_take(struct survey *survey, const struct replay *replay)
{
    static const struct collector collector = {.observe = observe,
                                               .record = note_record,
                                               .zero = zero,
                                               .export = export_survey,
                                               .free = surveyor_deinit};
    survey->replay = replay;
    struct stage *engine = engine_stage_new(&replay->options);
    struct surveyor surveyor = {.survey = survey,
                                .ledger = engine_ledger(engine_of_stage(engine)),
                                .stalls = sparse_alloc(sizeof(struct stall_sample))};
    stall_sample_init(surveyor.stalls, &replay->options.machine, surveyor.ledger->code.segments);
    vector_push(&surveyor.ledger->collectors, {&collector, &surveyor});
    struct error *error = replay_run(replay, engine);
    if (!error)
        replay_profile(replay, engine, &survey->profile);
    survey->totals = profile_totals(&survey->profile);
    if (survey_has_stalls(survey))
        stall_sample_apply(surveyor.stalls, &survey->totals);
    stages_free(engine);
    survey_add_shared_blocks(survey);
    vector_sort(&survey->blocks, by_address);
    survey->object_costs = profile_costs_by_object(&survey->profile);
    return error;
}

void survey_deinit(struct survey *survey)
{
    profile_deinit(&survey->profile);
    free(survey->object_costs);
    free(survey->objects);
    vector_free(&survey->blocks);
    vector_free(&survey->walks);
    vector_free(&survey->allocations);
    vector_free(&survey->arrivals);
    vector_free(&survey->segment_starts);
    vector_free(&survey->segment_instructions);
    vector_free(&survey->switches);
}
