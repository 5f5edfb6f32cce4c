/* Sums the probes of each loop and object into the profile's tables. */
#include "objgrind/engine/detail.h"
#include "objgrind/profile/uses.h"

struct detail_export {
    const struct detail *detail;
    struct catalogue *catalogue;
    struct profile *profile;
    uint32_t *use_of_probe;
    uint64_t *inferred_sizes;
    struct index_map uses, types, elements, evictions, field_uses;
};

static uint32_t find_use(struct detail_export *export, const struct probe *probe,
                         uint32_t instruction)
{
    struct profile *profile = export->profile;
    uint32_t object = catalogue_object(export->catalogue, probe->object);
    uint32_t loop = profile->instructions.items[instruction].loop;
    uint32_t function = loop == NO_INDEX ? profile->instructions.items[instruction].function
                                         : profile->loops.items[loop].function;
    uint32_t use = index_map_intern(
        &export->uses, key_pair(loop == NO_INDEX ? ~function : loop, object), profile->uses.count);
    if (use == profile->uses.count)
        vector_push(&profile->uses, {.function = function, .loop = loop, .object = object});
    return use;
}

static void add_probes(struct detail_export *export)
{
    const struct detail_counts *counts = &export->detail->counts;
    for (size_t i = 0; i < counts->probes.count; i++) {
        const struct probe *probe = &counts->probes.items[i];
        export->use_of_probe[i] = find_use(export, probe, export->use_of_probe[i]);
        struct profile_use *use = &export->profile->uses.items[export->use_of_probe[i]];
        seen_counts_add(&use->seen, &probe->seen);
        use->short_distances += probe->short_distances;
        use->fetched_lines += probe->fetched_lines;
        use->used_bytes += probe->used_bytes;
    }
}

/* Of the probes whose steps are mostly equal, the one that misses most gives the stride. */
static uint64_t stride_of(const struct detail *detail, const struct grouping *probes, uint32_t use)
{
    uint64_t stride = 0, most = 0;
    grouping_for_each (number, probes, use) {
        const struct probe *probe = &detail->counts.probes.items[*number];
        if (probe->stride_votes > probe->seen.accesses / 4 + 1 && probe->seen.misses[0] >= most) {
            most = probe->seen.misses[0];
            stride = probe->stride;
        }
    }
    return stride;
}

static void add_histograms(struct detail_export *export, const struct grouping *probes,
                           uint32_t use)
{
    size_t sets = export->detail->caches[0].sets;
    AUTO_FREE uint64_t *sums = xcalloc(DISTANCE_BUCKETS + sets, sizeof(*sums));
    grouping_for_each (number, probes, use) {
        const struct miss_histogram *histogram =
            &export->detail->counts.probes.items[*number].histogram;
        for (size_t i = 0; histogram->bars && i < DISTANCE_BUCKETS + sets; i++)
            sums[i] += histogram->bars[i];
        for (uint32_t i = 0; i < histogram->listed_count; i++)
            add_miss_to_bars(sums, histogram->listed[i]);
    }
    for (unsigned bucket = 0; bucket < DISTANCE_BUCKETS; bucket++) {
        if (sums[bucket])
            vector_push(&export->profile->distances, {use, (1U << bucket) / 2, sums[bucket]});
    }
    for (uint32_t set = 0; set < sets; set++) {
        if (sums[DISTANCE_BUCKETS + set])
            vector_push(&export->profile->set_misses, {use, set, sums[DISTANCE_BUCKETS + set]});
    }
}

static void add_patterns(struct detail_export *export)
{
    CLEANUP(grouping_deinit) struct grouping probes;
    grouping_init(&probes, export->use_of_probe, sizeof(uint32_t),
                  export->detail->counts.probes.count, export->profile->uses.count);
    for (uint32_t use = 0; use < export->profile->uses.count; use++) {
        export->profile->uses.items[use].stride = stride_of(export->detail, &probes, use);
        if (export->profile->uses.items[use].seen.misses[0] || !export->detail->ledger)
            add_histograms(export, &probes, use);
    }
}

static void add_evictions(struct detail_export *export)
{
    struct profile *profile = export->profile;
    vector_for_each (counted, &export->detail->counts.evictions) {
        uint32_t use = export->use_of_probe[counted->probe];
        uint32_t row = index_map_intern(
            &export->evictions, key_pair(use, counted->by * OUTCOME_LEVELS + counted->level),
            profile->evictions.count);
        if (row == profile->evictions.count) {
            uint32_t by = counted->by == CODE_OBJECT
                              ? NO_INDEX
                              : catalogue_object(export->catalogue, counted->by);
            vector_push(&profile->evictions, {use, counted->level, by, 0});
        }
        profile->evictions.items[row].misses += counted->count;
    }
}

static void add_type(struct profile *profile, const struct flat_type *flat)
{
    struct string_table *strings = &profile->strings;
    uint32_t type = vector_push(&profile->types, {string_table_intern(strings, flat->type->name),
                                                  flat->type->bytes, flat->type->alignment});
    vector_for_each (field, &flat->fields) {
        vector_push(&profile->fields, {type, field->offset, field->bytes, field->alignment,
                                       string_table_intern(strings, field->name),
                                       string_table_intern(strings, field->declaration)});
    }
}

/* Each unit of a program has its own copy of a type, and may have another type of that name. */
static uint64_t type_key(const struct flat_type *flat)
{
    const char *name = flat->type->name;
    if (strchr(name, '{'))
        return (uintptr_t)flat;
    uint64_t key = hash_bytes(flat->type->bytes, name, strlen(name));
    vector_for_each (field, &flat->fields)
        key = hash_bytes(hash_mix(key, key_pair(field->offset, field->bytes)), field->name,
                         strlen(field->name));
    return key;
}

static void add_element(struct detail_export *export, const struct probe *probe)
{
    struct profile *profile = export->profile;
    uint64_t bytes = export->inferred_sizes[probe->object];
    size_t known = profile->elements.count;
    if ((probe->type == NO_INDEX && !bytes) ||
        index_map_intern(&export->elements, probe->object, known) < known)
        return;
    const struct flat_type *flat =
        probe->type == NO_INDEX ? NULL : &export->detail->types.items[probe->type];
    uint32_t type =
        index_map_intern(&export->types, flat ? type_key(flat) : bytes, profile->types.count);
    if (type == profile->types.count && flat)
        add_type(profile, flat);
    else if (type == profile->types.count)
        vector_push(&profile->types, {.bytes = bytes});
    vector_push(&profile->elements, {catalogue_object(export->catalogue, probe->object), type});
}

static void add_field_use(struct detail_export *export, struct profile_field_use row)
{
    struct profile *profile = export->profile;
    uint64_t key = hash_mix(hash_mix(key_pair(row.use, row.sweeps), row.offset), row.bytes);
    uint32_t index = index_map_intern(&export->field_uses, key, profile->field_uses.count);
    if (index == profile->field_uses.count)
        vector_push(&profile->field_uses, row);
    else
        seen_counts_add(&profile->field_uses.items[index].seen, &row.seen);
}

static void add_untyped_field(struct detail_export *export, const struct probe *probe, uint32_t use)
{
    uint64_t size = export->inferred_sizes[probe->object];
    if (!size || probe->type != NO_INDEX)
        return;
    bool sweeps = probe->period % size != 0;
    uint64_t offset = sweeps ? 0 : probe->first_offset % size;
    uint64_t bytes = sweeps ? size : min(probe->bytes, size - offset);
    add_field_use(export, (struct profile_field_use){use, offset, bytes, sweeps, probe->seen});
}

static void add_fields(struct detail_export *export)
{
    const struct detail_counts *counts = &export->detail->counts;
    vector_for_each (probe, &counts->probes) {
        add_element(export, probe);
        add_untyped_field(export, probe, export->use_of_probe[probe - counts->probes.items]);
    }
    vector_for_each (counted, &counts->field_counts) {
        const struct probe *probe = &counts->probes.items[counted->probe];
        const struct flat_field *fields = export->detail->types.items[probe->type].fields.items;
        uint64_t start = fields[counted->first].offset;
        uint64_t end = fields[counted->last].offset + fields[counted->last].bytes;
        add_field_use(export, (struct profile_field_use){export->use_of_probe[counted->probe],
                                                         start, end - start, probe->changes_fields,
                                                         counted->seen});
    }
}

void detail_export_probes(const struct detail *detail, struct catalogue *catalogue, uint32_t *rows)
{
    AUTO_FREE uint64_t *sizes = detail_infer_sizes(detail);
    struct detail_export export = {.detail = detail,
                                   .catalogue = catalogue,
                                   .profile = catalogue->profile,
                                   .use_of_probe = rows,
                                   .inferred_sizes = sizes};
    export.profile->has_full_detail = detail->is_exact;
    add_probes(&export);
    add_patterns(&export);
    add_evictions(&export);
    add_fields(&export);
    index_map_deinit(&export.uses);
    index_map_deinit(&export.types);
    index_map_deinit(&export.elements);
    index_map_deinit(&export.evictions);
    index_map_deinit(&export.field_uses);
}

void detail_export(void *state, struct catalogue *catalogue)
{
    const struct detail *detail = state;
    const struct code *code = &detail->ledger->code;
    AUTO_VECTOR(uint32_t, rows);
    vector_for_each (probe, &detail->counts.probes) {
        uint32_t function = code->details.items[probe->site / SEGMENT_MAX_ACCESSES].function;
        vector_push(&rows, catalogue_instruction(catalogue, function,
                                                 code_place_of_site(code, probe->site).address));
    }
    detail_export_probes(detail, catalogue, rows.items);
}
