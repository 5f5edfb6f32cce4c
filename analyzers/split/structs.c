#include "analyzers/split/structs.h"

#include <inttypes.h>

#include "objgrind/profile/sampling.h"

enum {
    HIT_CYCLES = 4,
    MAX_INFERRED_BYTES = 1 << 16,
};

double access_cost(const struct profile *profile, const struct seen_counts *counts)
{
    double cost = HIT_CYCLES * (double)counts->accesses;
    for (unsigned level = 0; level < EVENT_LEVELS; level++)
        cost += (profile_is_sampled(profile) ? usual_miss_weight(level)
                                             : profile_miss_weight(profile, level)) *
                (double)counts->misses[level];
    return cost;
}

static int by_offset(const void *left, const void *right)
{
    return compare_values(((const struct field *)left)->offset,
                          ((const struct field *)right)->offset);
}

static int narrowest_first(const void *left, const void *right)
{
    const struct field *a = left, *b = right;
    return compare_values(a->bytes, b->bytes) ?: by_offset(a, b);
}

static struct field nameless_field(uint64_t offset, uint64_t bytes, uint64_t size,
                                   struct arena *arena)
{
    uint64_t bits = offset | bytes | size | sizeof(uint64_t), alignment = bits & -bits;
    return (struct field){.name = arena_format(arena, "+%" PRIu64, offset),
                          .declaration = arena_format(
                              arena, "_Alignas(%" PRIu64 ") char at_%" PRIu64 "[%" PRIu64 "];",
                              alignment, offset, bytes),
                          .offset = offset,
                          .bytes = bytes,
                          .alignment = alignment};
}

/* The narrowest accesses mark out the fields. What lies between them may be fields or holes. */
static void infer_fields(struct struct_profile *record, const struct profile *profile,
                         const index_list *rows, struct arena *arena)
{
    AUTO_VECTOR(struct field, accessed);
    vector_for_each (row, rows) {
        const struct profile_field_use *use = &profile->field_uses.items[*row];
        if (!use->sweeps && use->offset < record->bytes &&
            use->bytes <= record->bytes - use->offset)
            vector_push(&accessed, {.offset = use->offset, .bytes = use->bytes});
    }
    vector_sort(&accessed, narrowest_first);
    AUTO_FREE char *taken = xcalloc(record->bytes + 1, 1);
    vector_for_each (field, &accessed) {
        if (!field->bytes || memchr(taken + field->offset, true, field->bytes))
            continue;
        memset(taken + field->offset, true, field->bytes);
        vector_push(&record->fields,
                    nameless_field(field->offset, field->bytes, record->bytes, arena));
    }
    taken[record->bytes] = true;
    for (uint64_t offset = 0; offset < record->bytes; offset++) {
        uint64_t gap = (char *)rawmemchr(taken + offset, true) - (taken + offset);
        if (gap)
            vector_push(&record->fields, nameless_field(offset, gap, record->bytes, arena));
        offset += gap;
    }
}

static void copy_fields(struct struct_profile *record, const struct profile *profile,
                        const struct grouping *fields, uint32_t type)
{
    grouping_for_each (row, fields, type) {
        const struct profile_field *field = &profile->fields.items[*row];
        if (field->offset < record->bytes && field->bytes <= record->bytes - field->offset)
            vector_push(&record->fields, {.name = field->name,
                                          .declaration = field->declaration ?: "",
                                          .offset = field->offset,
                                          .bytes = field->bytes,
                                          .alignment = max(field->alignment, 1)});
    }
}

/* Makes an entry for each struct, and gives each object's, or NO_INDEX. Free it. */
static uint32_t *gather_objects(struct struct_list *list, const struct profile *profile)
{
    uint32_t *record_of = xcalloc(profile->objects.count + 1, sizeof(*record_of));
    memset(record_of, 0xff, profile->objects.count * sizeof(*record_of));
    AUTO_FREE struct costs *costs = profile_costs_by_object(profile);
    CLEANUP(grouping_deinit) struct grouping fields;
    grouping_by_member(&fields, &profile->fields, type, profile->types.count);
    CLEANUP(index_map_deinit) struct index_map records = {0};
    vector_for_each (element, &profile->elements) {
        const struct profile_type *type = &profile->types.items[element->type];
        if (!type->bytes || (!type->name && type->bytes > MAX_INFERRED_BYTES))
            continue;
        uint32_t index = index_map_intern(
            &records, key_pair(element->type, type->name ? 0 : element->object), list->all.count);
        if (index == list->all.count) {
            vector_push(
                &list->all,
                {.name = type->name, .bytes = type->bytes, .alignment = max(type->alignment, 1)});
            copy_fields(vector_last(&list->all), profile, &fields, element->type);
        }
        struct struct_profile *record = &list->all.items[index];
        record_of[element->object] = index;
        vector_push(&record->objects, element->object);
        record->element_count += profile->objects.items[element->object].bytes / type->bytes;
        costs_add(&record->costs, &costs[element->object]);
        record->score = profile_miss_score(profile, &record->costs);
    }
    return record_of;
}

static void struct_profile_deinit(struct struct_profile *record)
{
    vector_free(&record->objects);
    vector_free(&record->fields);
    vector_free(&record->loops);
    vector_free(&record->affinities);
    vector_for_each (group, &record->groups)
        vector_free(&group->fields);
    vector_free(&record->groups);
}

static int worst_first(const void *left, const void *right)
{
    const struct struct_profile *a = left, *b = right;
    return compare_values(b->score, a->score)
               ?: compare_values(a->objects.items[0], b->objects.items[0]);
}

void struct_list_init(struct struct_list *list, const struct profile *profile)
{
    *list = (struct struct_list){0};
    if (!profile->elements.count)
        return;
    use_index_init(&list->uses, profile);
    AUTO_FREE uint32_t *record_of = gather_objects(list, profile);
    AUTO_FREE index_list *rows = xcalloc(list->all.count + 1, sizeof(*rows));
    vector_for_each (row, &profile->field_uses) {
        uint32_t index = record_of[profile->uses.items[row->use].object];
        if (index != NO_INDEX)
            vector_push(&rows[index], row - profile->field_uses.items);
    }
    for (uint32_t use = 0; use < profile->uses.count; use++) {
        uint32_t index = record_of[profile->uses.items[use].object];
        if (index != NO_INDEX)
            use_add_line_use(&list->uses, use, &list->all.items[index].line_use);
    }
    size_t kept = 0;
    for (size_t index = 0; index < list->all.count; index++) {
        struct struct_profile record = list->all.items[index];
        if (!record.name)
            infer_fields(&record, profile, &rows[index], &list->arena);
        vector_sort(&record.fields, by_offset);
        if (record.fields.count) {
            weigh_fields(&record, &list->uses, &rows[index]);
            group_fields(&record);
            list->all.items[kept++] = record;
        } else {
            struct_profile_deinit(&record);
        }
        vector_free(&rows[index]);
    }
    list->all.count = kept;
    vector_sort(&list->all, worst_first);
}

void struct_list_deinit(struct struct_list *list)
{
    vector_for_each (record, &list->all)
        struct_profile_deinit(record);
    vector_free(&list->all);
    use_index_deinit(&list->uses);
    arena_deinit(&list->arena);
}
