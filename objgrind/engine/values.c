#include "objgrind/engine/values.h"

#include "objgrind/binary/parameters.h"
#include "objgrind/engine/ledger.h"

enum {
    KEPT_VALUES = 16,
    EXPORTED_VALUES = 4,
};

struct counted_value {
    uint64_t value, count;
};

struct site {
    struct code_place place;
    const char *parameter;
    unsigned bytes; /* 0 for a register that holds no integer parameter */
    unsigned used;
    uint64_t executions, repeats;
    struct counted_value *values;
};

struct waste {
    enum waste_kind kind;
    uint32_t object;
    struct code_place place, partner;
    uint64_t bytes;
};

struct values {
    struct ledger *ledger;
    VECTOR(struct site) sites;
    VECTOR(struct waste) wastes;
    struct index_map site_numbers, waste_numbers;
    struct index_map last_objects; /* By a waste's key without its object */
};

static void *start_values(struct ledger *ledger, const struct engine_options *options)
{
    struct values *self = options->values ? xcalloc(1, sizeof(*self)) : NULL;
    if (self)
        self->ledger = ledger;
    return self;
}

static uint64_t place_key(uint64_t seed, struct code_place place)
{
    return hash_mix(hash_mix(hash_mix(0, seed), place.module), place.address);
}

static struct site *site_of_record(struct values *self, const struct value_record *record)
{
    struct modules *modules = &self->ledger->space.modules;
    struct code_place place = modules_place(modules, record->instruction);
    uint32_t index = index_map_intern(&self->site_numbers, place_key(record->argument, place),
                                      self->sites.count);
    if (index < self->sites.count)
        return &self->sites.items[index];
    struct binary *binary = modules_binary(modules, place.module);
    struct binary_parameter parameter = {
        NULL, record->argument ? 0 : min(record->bytes, sizeof(uint64_t))};
    if (binary && record->argument - 1 < VALUE_ARGUMENTS)
        parameter = binary_parameter_in(binary, place.address, record->argument - 1);
    unsigned bytes = record->argument && !parameter.name ? 0 : parameter.bytes;
    vector_push(&self->sites,
                {place, parameter.name, bytes,
                 .values = bytes ? xcalloc(KEPT_VALUES, sizeof(struct counted_value)) : NULL});
    return vector_last(&self->sites);
}

static int commonest_first(const void *left, const void *right)
{
    const struct counted_value *a = left, *b = right;
    return compare_values(b->count, a->count) ?: compare_values(a->value, b->value);
}

/* A full table loses its rarer half, so that a value that comes late can still rise. */
static void count_value(struct site *site, uint64_t value, uint64_t count)
{
    for (unsigned slot = 0; slot < site->used; slot++) {
        if (site->values[slot].value == value) {
            site->values[slot].count += count;
            return;
        }
    }
    if (site->used == KEPT_VALUES) {
        qsort(site->values, site->used, sizeof(*site->values), commonest_first);
        site->used /= 2;
    }
    site->values[site->used++] = (struct counted_value){value, count};
}

static void take_values(struct values *self, const struct value_record *record)
{
    struct site *site = site_of_record(self, record);
    if (!site->bytes)
        return;
    site->executions += record->executions;
    site->repeats += record->repeats;
    count_value(site, record->value & UINT64_MAX >> (64 - 8 * site->bytes), record->count);
}

/* A batch may come after its block was freed. It then goes where the pair's last one went. */
static uint32_t wasted_object(struct values *self, uint64_t pair, uint64_t address)
{
    uint32_t object = object_map_find(&self->ledger->space.map, address).object;
    if (object > ALLOCATOR_OBJECT)
        index_map_put(&self->last_objects, pair, object);
    return index_map_intern(&self->last_objects, pair, object);
}

static void take_waste(struct values *self, const struct waste_record *record)
{
    static const enum waste_kind kinds[WASTE_RECORD_KINDS] = {
        [DEAD_STORE_RECORD] = WASTE_DEAD_STORE,
        [SILENT_STORE_RECORD] = WASTE_SILENT_STORE,
        [REDUNDANT_LOAD_RECORD] = WASTE_REDUNDANT_LOAD,
    };
    struct modules *modules = &self->ledger->space.modules;
    bool is_dead = record->kind == DEAD_STORE_RECORD;
    struct waste waste = {
        .kind = kinds[record->kind % WASTE_RECORD_KINDS],
        .place = modules_place(modules, is_dead ? record->earlier : record->later),
        .partner = modules_place(modules, is_dead ? record->later : record->earlier),
    };
    uint64_t pair = place_key(place_key(waste.kind, waste.place), waste.partner);
    waste.object = wasted_object(self, pair, record->address);
    uint32_t index =
        index_map_intern(&self->waste_numbers, hash_mix(pair, waste.object), self->wastes.count);
    if (index == self->wastes.count)
        vector_push(&self->wastes, waste);
    self->wastes.items[index].bytes += record->bytes;
}

static void take_record(void *state, const struct record *record)
{
    struct values *self = state;
    if (!self->ledger->simulating || !self->ledger->switched_on)
        return;
    if (record->kind == RECORD_VALUE)
        take_values(self, (const struct value_record *)record->payload);
    else if (record->kind == RECORD_WASTE)
        take_waste(self, (const struct waste_record *)record->payload);
}

static void zero_values(void *state)
{
    struct values *self = state;
    vector_for_each (site, &self->sites)
        site->executions = site->repeats = site->used = 0;
    vector_for_each (waste, &self->wastes)
        waste->bytes = 0;
}

static uint32_t instruction_at(struct catalogue *catalogue, struct code_place place)
{
    return catalogue_instruction(catalogue, modules_function_at(&catalogue->space->modules, place),
                                 place.address);
}

static void export_site(struct site *site, struct catalogue *catalogue)
{
    struct profile *profile = catalogue->profile;
    uint32_t row =
        vector_push(&profile->value_sites, {instruction_at(catalogue, site->place),
                                            string_table_intern(&profile->strings, site->parameter),
                                            site->bytes, site->executions, site->repeats});
    qsort(site->values, site->used, sizeof(*site->values), commonest_first);
    for (unsigned slot = 0; slot < min(site->used, EXPORTED_VALUES); slot++)
        vector_push(&profile->values, {row, site->values[slot].value, site->values[slot].count});
}

static void export_values(void *state, struct catalogue *catalogue)
{
    struct values *self = state;
    vector_for_each (site, &self->sites) {
        if (site->executions)
            export_site(site, catalogue);
    }
    vector_for_each (waste, &self->wastes) {
        if (waste->bytes)
            vector_push(&catalogue->profile->wastes,
                        {waste->kind, instruction_at(catalogue, waste->place),
                         instruction_at(catalogue, waste->partner),
                         catalogue_object(catalogue, waste->object), waste->bytes});
    }
}

static void free_values(void *state)
{
    struct values *self = state;
    vector_for_each (site, &self->sites)
        free(site->values);
    vector_free(&self->sites);
    vector_free(&self->wastes);
    index_map_deinit(&self->site_numbers);
    index_map_deinit(&self->waste_numbers);
    index_map_deinit(&self->last_objects);
    free(self);
}

const struct collector value_collector = {
    .start = start_values,
    .record = take_record,
    .zero = zero_values,
    .export = export_values,
    .free = free_values,
};
