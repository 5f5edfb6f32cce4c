/* False and true sharing, by object, by field and line of source, and by pair of threads. */
#include "analyzers/threads/threads.h"
#include "objgrind/base/quantity.h"
#include "objgrind/profile/sampling.h"
#include "objgrind/profile/thread_sums.h"

enum {
    USUAL_OBJECTS = 8,
    USUAL_FINDINGS = 4,
    USUAL_PARTS = 4,
};

/* Rows of `sharings` that are alike in some way, and the first of them. */
struct part {
    const struct profile_sharing *row;
    uint64_t weight;
};

typedef VECTOR(struct part) part_list;
typedef uint64_t part_key(const struct profile *profile, const struct profile_sharing *row);

static struct site_text site_of_side(const struct profile *profile, const struct sharing_side *side)
{
    if (side->instruction == NO_INDEX)
        return (struct site_text){""};
    const struct profile_instruction *at = &profile->instructions.items[side->instruction];
    return place_site(profile, at->function, at->address, at->source);
}

static uint64_t hash_place(uint64_t hash, const struct profile *profile,
                           const struct sharing_side *side)
{
    hash = hash_mix(hash_mix(hash, side->object), (uintptr_t)side->field);
    if (side->instruction == NO_INDEX)
        return hash;
    struct source_position at = profile->instructions.items[side->instruction].source;
    return hash_mix(hash_mix(hash, (uintptr_t)at.file), at.file ? at.line : side->instruction);
}

static uint64_t by_places(const struct profile *profile, const struct profile_sharing *row)
{
    return hash_place(hash_place(0, profile, &row->victim), profile, &row->writer);
}

static uint64_t by_threads(const struct profile *profile, const struct profile_sharing *row)
{
    (void)profile;
    return key_pair(row->victim.thread, row->writer.thread);
}

static int heaviest_first(const void *left, const void *right)
{
    const struct part *a = left, *b = right;
    return compare_values(b->weight, a->weight) ?: compare_values(a->row, b->row);
}

static part_list divide(const struct profile *profile, const struct shared_object *shared,
                        part_key *key_of)
{
    part_list parts = {0};
    CLEANUP(index_map_deinit) struct index_map places = {0};
    vector_for_each (index, &shared->rows) {
        const struct profile_sharing *row = &profile->sharings.items[*index];
        uint32_t place = index_map_intern(&places, key_of(profile, row), parts.count);
        if (place == parts.count)
            vector_push(&parts, {row, 0});
        struct costs costs = {0};
        profile_add_counts(profile, row->counts, &costs);
        parts.items[place].weight += sharing_weight(profile, &costs);
    }
    vector_sort(&parts, heaviest_first);
    return parts;
}

/* Those of both sides, but for any that only a stray miss names. */
static struct cell cell_fields(const struct shared_object *shared, const part_list *parts,
                               struct arena *arena)
{
    CLEANUP(string_table_deinit) struct string_table names = {0};
    struct cell *cells = arena_alloc(arena, (2 * parts->count + 1) * sizeof(*cells));
    size_t count = 0;
    vector_for_each (part, parts) {
        const struct sharing_side *sides[] = {&part->row->victim, &part->row->writer};
        for (size_t i = 0; i < ARRAY_SIZE(sides) && part->weight >= shared->weight / 500; i++) {
            if (sides[i]->field && sides[i]->object == shared->object &&
                string_table_add(&names, sides[i]->field) == count)
                cells[count++] = cell_text(sides[i]->field);
        }
    }
    return cell_list(cells, count);
}

static const char *name_of(const struct profile *profile, uint32_t object)
{
    return object == NO_INDEX ? NULL : profile->objects.items[object].name;
}

static const char *describe_side(const struct profile *profile, const struct sharing_side *side,
                                 struct arena *arena)
{
    struct site_text site = site_of_side(profile, side);
    return arena_format(arena, "%s%s%s%s%s", name_of(profile, side->object) ?: "the line",
                        side->field ? "." : "", side->field ?: "", site.text[0] ? " at " : "",
                        site.text);
}

static const char *remedy_for(const struct shared_object *shared)
{
    static const char *const remedies[SHARING_SCOPE_COUNT] = {
        [SCOPE_ELEMENT] =
            "They use different parts of one struct. Align each thread's part to a line.",
        [SCOPE_BLOCK] = "They use neighbouring elements. Pad each thread's to a line, work in a "
                        "local variable, or deal the elements out in longer runs.",
        [SCOPE_LINE] = "They use neighbouring blocks or variables. Align each to a line.",
    };
    return shared->kind == SHARING_FALSE
               ? remedies[shared_object_scope(shared)]
               : "They use the same bytes, so padding will not help. Give each thread a copy, and "
                 "combine the copies less often.";
}

static const char *unit_of(const struct profile *profile)
{
    return profile_is_sampled(profile) ? "samples" : "misses";
}

static void tell(const struct profile *profile, const struct shared_object *shared,
                 struct document *document)
{
    AUTO_FREE part_list parts = divide(profile, shared, by_places);
    const struct profile_sharing *row = parts.items[0].row;
    document_finding(
        document, "%s sharing in %s: %s %s.", shared->kind == SHARING_FALSE ? "False" : "True",
        name_of(profile, shared->object), format_count(shared->weight).text, unit_of(profile));
    document_detail(document, "One thread writes %s, and another then misses %s.",
                    describe_side(profile, &row->writer, &document->arena),
                    describe_side(profile, &row->victim, &document->arena));
    document_detail(document, "%s", remedy_for(shared));
}

static const char *heading_of(const struct profile *profile)
{
    return profile_is_sampled(profile) ? "Samples" : "Misses";
}

static void add_objects(const struct profile *profile, const shared_objects *list, size_t count,
                        struct document *document)
{
    static const char *const scopes[SHARING_SCOPE_COUNT] = {"element", "block", "line"};
    struct costs totals = profile_totals(profile);
    struct table *table = document_table(
        document, "sharing", {"Object", "object"}, {"Kind", "kind"}, {NULL, "scope"},
        {"Field", "fields"}, {heading_of(profile), "count"}, {"Share", "share"}, {NULL, "events"});
    struct table *sites =
        table_nest(table, "sites", {"Object", "site"}, {NULL, "function"}, {"Field", "field"},
                   {heading_of(profile), "count"}, {"Written at", "writer_site"},
                   {NULL, "writer_object"}, {"In field", "writer_field"});
    for (const struct shared_object *shared = list->items; count--; shared++) {
        AUTO_FREE part_list parts = divide(profile, shared, by_places);
        table_row(table, cell_text(name_of(profile, shared->object)),
                  cell_text(sharing_kind_name(shared->kind)),
                  cell_text(scopes[shared_object_scope(shared)]),
                  cell_fields(shared, &parts, &document->arena), cell_count(shared->weight),
                  cell_percent(profile_miss_score(profile, &shared->costs),
                               profile_miss_score(profile, &totals)),
                  cell_events(&shared->costs, profile->events));
        for (size_t i = 0; i < document_limit(document, parts.count, USUAL_PARTS); i++) {
            const struct profile_sharing *row = parts.items[i].row;
            table_row(sites, cell_text(site_of_side(profile, &row->victim).text),
                      cell_text(region_owner(profile,
                                             profile_region_of(profile, row->victim.instruction))),
                      cell_text(row->victim.field), cell_count(parts.items[i].weight),
                      cell_text(site_of_side(profile, &row->writer).text),
                      cell_text(name_of(profile, row->writer.object)),
                      cell_text(row->writer.field));
        }
    }
}

static void add_pairs(const struct profile *profile, const shared_objects *list, size_t count,
                      struct document *document)
{
    struct table *table =
        document_table(document, "pairs", {"Object", "object"}, {"Kind", "kind"},
                       {"Writer", "writer"}, {"Victim", "thread"}, {heading_of(profile), "count"});
    for (const struct shared_object *shared = list->items; count--; shared++) {
        AUTO_FREE part_list parts = divide(profile, shared, by_threads);
        for (size_t i = 0; i < document_limit(document, parts.count, USUAL_PARTS); i++)
            table_row(table, cell_text(name_of(profile, shared->object)),
                      cell_text(sharing_kind_name(shared->kind)),
                      cell_integer(thread_label(parts.items[i].row->writer.thread)),
                      cell_integer(thread_label(parts.items[i].row->victim.thread)),
                      cell_count(parts.items[i].weight));
    }
}

void add_sharing(const struct profile *profile, bool lists_all, struct document *document)
{
    CLEANUP(shared_objects_deinit) shared_objects all = shared_objects_of(profile);
    AUTO_FREE shared_objects listed = {0};
    uint64_t unlisted = 0;
    vector_for_each (shared, &all) {
        if (shared->matters && document->finding_count < USUAL_FINDINGS)
            tell(profile, shared, document);
        if (shared->matters || lists_all)
            vector_push(&listed, *shared);
        else
            unlisted += shared->weight;
    }
    if (profile->threads.count > 1 && !document->finding_count)
        document_paragraph(document, "No lines pass between threads often enough to matter.");
    size_t count = document_limit(document, listed.count, USUAL_OBJECTS);
    if (count)
        document_heading(document, "Sharing");
    add_objects(profile, &listed, count, document);
    add_pairs(profile, &listed, count, document);
    if (unlisted)
        document_paragraph(
            document,
            "Sharing that is rare, or the OpenMP runtime's own, has %s %s; --all lists it.",
            format_count(unlisted).text, unit_of(profile));
}
