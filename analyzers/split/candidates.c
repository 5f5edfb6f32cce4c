/* New layouts for the structs that miss most. Only their simulation tells which of them gain. */
#include "analyzers/split/candidates.h"

#include <inttypes.h>

#include "analyzers/split/layout.h"
#include "analyzers/split/proposal.h"

enum {
    MOST_STRUCTS = 3,
    MOST_ARRAYS = 16,
    FEWEST_ELEMENTS = 64,
    LARGEST_POOLED_NODE = 256,
    HOT_PERCENT = 90,
    POINTER_BYTES = sizeof(void *),
    /* Freed runs of indices are reused only at their own length, so a pool needs spare ones. */
    SPARE_CAPACITY = 8,
};

typedef VECTOR(struct part) part_list;

/* One struct, and those of its objects that would change. */
struct subject {
    struct proposer *proposer;
    const struct struct_profile *record;
    const char *name;
    index_list objects;
    uint64_t peak_elements, total_elements;
    bool is_allocated;
    bool is_nodes; /* Most elements have a block to themselves */
};

static void part_list_deinit(part_list *parts)
{
    vector_for_each (part, parts)
        vector_free(&part->fields);
    vector_free(parts);
}

static struct part *add_part(part_list *parts)
{
    vector_resize(parts, parts->count + 1);
    return vector_last(parts);
}

static void add_group(struct candidate *candidate, const struct struct_profile *record,
                      const struct placed_field *fields, size_t count)
{
    text_list names = {0};
    for (size_t i = 0; i < count; i++)
        vector_push(&names,
                    arena_strdup(&candidate->arena, record->fields.items[fields[i].field].name));
    vector_push(&candidate->groups, names);
}

static void plan_sources(const struct subject *subject, const part_list *parts,
                         struct candidate *candidate)
{
    const struct struct_profile *record = subject->record;
    struct relayout_piece *pieces =
        arena_alloc(&candidate->arena, record->fields.count * sizeof(*pieces));
    vector_for_each (part, parts) {
        vector_for_each (placed, &part->fields) {
            const struct field *field = &record->fields.items[placed->field];
            pieces[placed->field] = (struct relayout_piece){
                field->offset, field->offset + field->bytes, part - parts->items, placed->offset};
        }
    }
    struct relayout *plan = candidate->context;
    vector_for_each (object, &subject->objects) {
        plan->sources[vector_push(&candidate->objects, *object)] = (struct relayout_source){
            *object, record->bytes, record->alignment, pieces, record->fields.count};
    }
}

/* What one element takes in an array, or on the heap. */
static uint64_t room_for(const struct part *part, bool has_own_block)
{
    return has_own_block ? malloc_chunk(part_bytes(part)) : part_bytes(part);
}

static void plan_parts(const struct subject *subject, const part_list *parts,
                       struct candidate *candidate)
{
    struct relayout *plan = candidate->context;
    bool in_own_block = plan->placement == IN_OWN_BLOCK;
    plan->has_cold_pointer = parts->items[0].has_pointer;
    plan->capacity = min(subject->total_elements, SPARE_CAPACITY * subject->peak_elements);
    uint64_t room = 0, old_room = subject->record->bytes;
    for (size_t i = 0; i < parts->count; i++) {
        struct relayout_part *where = &plan->parts[i];
        bool is_behind_pointer = i && plan->has_cold_pointer;
        where->stride = room_for(&parts->items[i], is_behind_pointer);
        where->base = in_own_block ? room
                                   : place_array(subject->proposer, plan->capacity * where->stride,
                                                 subject->is_allocated || is_behind_pointer);
        room += in_own_block ? room_for(&parts->items[i], subject->is_nodes) : where->stride;
    }
    if (subject->is_nodes) {
        plan->old_chunk = old_room = malloc_chunk(old_room);
        plan->new_chunk = in_own_block ? room : 0;
        plan->heap_base = place_array(subject->proposer, 1ULL << RELAYOUT_HEAP_SHIFT, false);
    }
    candidate->extra_bytes = (int64_t)((room - old_room) * subject->peak_elements);
}

static struct candidate *propose(const struct subject *subject, const char *kind,
                                 const part_list *parts, enum placement placement)
{
    struct candidate *candidate =
        add_relayout(subject->proposer, kind, subject->objects.count, parts->count);
    ((struct relayout *)candidate->context)->placement = placement;
    plan_sources(subject, parts, candidate);
    plan_parts(subject, parts, candidate);
    vector_for_each (part, parts)
        add_group(candidate, subject->record, part->fields.items, part->fields.count);
    return candidate;
}

static const char *where_it_is(const struct subject *subject, struct candidate *candidate)
{
    const char *names = candidate_object_names(candidate, subject->proposer->survey);
    if (strcmp(names, subject->name) == 0)
        return names;
    return arena_format(&candidate->arena, "%s in %s", subject->name, names);
}

static void propose_parallel_arrays(const struct subject *subject)
{
    const struct struct_profile *record = subject->record;
    CLEANUP(part_list_deinit) part_list parts = {0};
    vector_for_each (group, &record->groups)
        part_add(add_part(&parts), record, &group->fields);
    struct candidate *candidate = propose(subject, "split", &parts, IN_NEW_ARRAYS);
    candidate->change =
        arena_format(&candidate->arena, "Split %s into %zu parallel arrays with one index",
                     where_it_is(subject, candidate), parts.count);
    if (subject->is_nodes)
        vector_push(&candidate->details, "Take each node from the first array, not from malloc. "
                                         "Its place there is the index of its other parts.");
    candidate->code = declare_groups(record, &candidate->arena);
}

/* Worth a trial of its own only where it parts fields that the groups keep together. */
static void propose_struct_of_arrays(const struct subject *subject)
{
    const struct struct_profile *record = subject->record;
    CLEANUP(part_list_deinit) part_list parts = {0};
    bool differs = false;
    vector_for_each (group, &record->groups) {
        differs |= group->cost > 0 && group->fields.count > 1;
        vector_for_each (field, &group->fields)
            part_add(add_part(&parts), record, &(index_list){field, 1, 1});
    }
    if (!differs || parts.count > MOST_ARRAYS || subject->is_nodes)
        return;
    struct candidate *candidate = propose(subject, "split", &parts, IN_NEW_ARRAYS);
    candidate->change =
        arena_format(&candidate->arena, "Make %s a struct of arrays, with one array for each field",
                     where_it_is(subject, candidate));
}

static size_t count_hot_groups(const struct struct_profile *record)
{
    double total = 0, sum = 0;
    vector_for_each (group, &record->groups)
        total += group->cost;
    size_t count = 0;
    while (count < record->groups.count && 100 * sum < HOT_PERCENT * total)
        sum += record->groups.items[count++].cost;
    return count;
}

static void add_groups_as_one(struct part *part, const struct struct_profile *record, size_t first,
                              size_t end)
{
    AUTO_FREE index_list fields = {0};
    for (size_t group = first; group < end; group++) {
        vector_for_each (field, &record->groups.items[group].fields)
            vector_push(&fields, *field);
    }
    part_add(part, record, &fields);
}

static void propose_cold_pointer(const struct subject *subject)
{
    const struct struct_profile *record = subject->record;
    size_t hot = count_hot_groups(record);
    CLEANUP(part_list_deinit) part_list parts = {0};
    *add_part(&parts) =
        (struct part){.end = POINTER_BYTES, .alignment = POINTER_BYTES, .has_pointer = true};
    add_groups_as_one(&parts.items[0], record, 0, hot);
    add_groups_as_one(add_part(&parts), record, hot, record->groups.count);
    if (!hot || part_bytes(&parts.items[0]) >= record->bytes)
        return;
    struct candidate *candidate =
        propose(subject, "split", &parts, subject->is_nodes ? IN_OWN_BLOCK : IN_NEW_ARRAYS);
    struct arena *arena = &candidate->arena;
    candidate->change = arena_format(arena, "Move the cold fields of %s behind a pointer",
                                     where_it_is(subject, candidate));
    vector_push(&candidate->details,
                arena_format(arena,
                             "Each cold part has a malloc of its own, which takes %" PRIu64
                             " bytes, and each use of it first loads the pointer.",
                             room_for(&parts.items[1], true)));
    candidate->code =
        arena_format(arena, "%s\n%s", declare_part(record, &parts.items[1], "cold", arena),
                     declare_part(record, &parts.items[0], "", arena));
}

/* Group after group, unless leaving no holes at all would be smaller. */
static void lay_out_as_one(part_list *parts, const struct struct_profile *record)
{
    struct part *part = add_part(parts), tight = {0};
    vector_for_each (group, &record->groups)
        part_add(part, record, &group->fields);
    add_groups_as_one(&tight, record, 0, record->groups.count);
    if (part_bytes(&tight) < part_bytes(part) &&
        (part_bytes(&tight) <= 64 || part_bytes(part) > record->bytes)) {
        vector_free(&part->fields);
        *part = tight;
    } else {
        vector_free(&tight.fields);
    }
}

/* Whether some group in use had other fields between its own. */
static bool has_scattered_group(const struct struct_profile *record)
{
    vector_for_each (group, &record->groups) {
        if (group->cost > 0 &&
            *vector_last(&group->fields) - group->fields.items[0] >= group->fields.count)
            return true;
    }
    return false;
}

static void propose_reorder(const struct subject *subject, const part_list *parts)
{
    const struct struct_profile *record = subject->record;
    const struct profile_cache *cache = profile_data_cache(&subject->proposer->survey->profile, 0);
    uint64_t bytes = part_bytes(parts->items);
    if (bytes > record->bytes ||
        (bytes == record->bytes && (2 * bytes <= cache->line || !has_scattered_group(record))))
        return;
    struct candidate *candidate = propose(subject, "reorder", parts, IN_OWN_BLOCK);
    candidate->change = arena_format(&candidate->arena, "Reorder the fields of %s",
                                     where_it_is(subject, candidate));
    if (bytes < record->bytes)
        vector_push(&candidate->details,
                    arena_format(&candidate->arena,
                                 "It shrinks from %" PRIu64 " to %" PRIu64 " bytes.", record->bytes,
                                 bytes));
    candidate->code = declare_part(record, parts->items, "", &candidate->arena);
}

static void propose_pool(const struct subject *subject, part_list *parts)
{
    const struct struct_profile *record = subject->record;
    struct part *part = parts->items;
    bool shrinks = part_bytes(part) < record->bytes;
    if (!shrinks) {
        part->end = record->bytes;
        for (uint32_t field = 0; field < record->fields.count; field++)
            part->fields.items[field] =
                (struct placed_field){field, record->fields.items[field].offset};
    }
    struct candidate *candidate = propose(subject, "pool", parts, IN_NEW_ARRAYS);
    struct arena *arena = &candidate->arena;
    candidate->change =
        arena_format(arena, "Take each %s from a pool%s", where_it_is(subject, candidate),
                     shrinks ? ", with its fields reordered" : "");
    vector_push(&candidate->details,
                arena_format(arena,
                             "A node then takes %" PRIu64 " bytes where malloc takes %" PRIu64
                             ", and no other block lies between two nodes.",
                             part_bytes(part), malloc_chunk(record->bytes)));
    candidate->code = shrinks ? declare_part(record, part, "", arena) : NULL;
}

static void describe_subject(struct subject *subject)
{
    const struct survey *survey = subject->proposer->survey;
    uint64_t blocks = 0;
    vector_for_each (index, &subject->record->objects) {
        const struct profile_object *object = &survey->profile.objects.items[*index];
        if (!can_move(survey, *index))
            continue;
        vector_push(&subject->objects, *index);
        subject->is_allocated |= survey->objects[*index].is_allocated;
        subject->peak_elements += object->bytes / subject->record->bytes;
        subject->total_elements += object->total_bytes / subject->record->bytes + 1;
        blocks += object->blocks;
    }
    subject->is_nodes = subject->is_allocated && 2 * blocks > subject->total_elements;
}

static void propose_for(struct proposer *proposer, const struct struct_profile *record)
{
    struct subject subject = {
        .proposer = proposer, .record = record, .name = record->name ?: "element"};
    describe_subject(&subject);
    if (subject.peak_elements >= FEWEST_ELEMENTS) {
        if (record->groups.count > 1) {
            propose_parallel_arrays(&subject);
            propose_struct_of_arrays(&subject);
            propose_cold_pointer(&subject);
        }
        CLEANUP(part_list_deinit) part_list parts = {0};
        lay_out_as_one(&parts, record);
        propose_reorder(&subject, &parts);
        if (subject.is_nodes && record->bytes <= LARGEST_POOLED_NODE)
            propose_pool(&subject, &parts);
    }
    vector_free(&subject.objects);
}

void propose_struct_layouts(const struct survey *survey, candidate_list *candidates)
{
    struct proposer proposer = {
        .survey = survey, .candidates = candidates, .next_address = MOVERS_ADDRESSES};
    struct_list_init(&proposer.structs, &survey->profile);
    for (size_t i = 0; i < min(proposer.structs.all.count, MOST_STRUCTS); i++) {
        if (is_worth_trying(survey, proposer.structs.all.items[i].score))
            propose_for(&proposer, &proposer.structs.all.items[i]);
    }
    propose_regroups(&proposer);
    struct_list_deinit(&proposer.structs);
}
