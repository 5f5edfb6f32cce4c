/* Where each object is used: its costs by loop, and by source line. */
#include "analyzers/report/page.h"
#include "analyzers/summary/page.h"
#include "analyzers/summary/tables.h"
#include "objgrind/base/printable.h"

/* With thousands of objects, these rows are most of the page. */
enum {
    LEADING_OBJECTS = 200,
    PLACES_OF_A_LEADER = 20,
    PLACES_OF_THE_REST = 3,
    LONGEST_QUOTE = 120,
};

struct place {
    uint32_t instruction; /* Any of its own */
    struct costs costs;
};

/* One way to divide an object's costs. */
struct division {
    bool is_by_line;
    const struct line_quoter *quoter; /* NULL quotes no line */
    struct table *table;
    VECTOR(struct place) places;
    ranking ranked;
};

static struct division division_new(struct document *document, const struct profile *profile,
                                    bool is_by_line)
{
    struct table *table = document_object_table(document, is_by_line ? "Source lines" : "Loops");
    table_add_column(table, is_by_line ? "Line" : "Loop", NULL);
    table_add_column(table, "Function", NULL);
    add_cost_columns(table, profile, ALL_LEVELS);
    table_add_column(table, "Source", NULL);
    return (struct division){.is_by_line = is_by_line, .table = table};
}

static void division_deinit(struct division *division)
{
    vector_free(&division->places);
    vector_free(&division->ranked);
}

/* Code without lines is one place for each function. */
static uint64_t key_of(const struct division *division, const struct profile *profile,
                       uint32_t instruction)
{
    const struct profile_instruction *code = &profile->instructions.items[instruction];
    if (!division->is_by_line)
        return profile_region_of(profile, instruction);
    return hash_mix(hash_mix(0, (uintptr_t)code->source.file),
                    key_pair(code->function, code->source.line));
}

/* An object's rows lie all over the profile, and are fetched far faster together than in turn. */
ALWAYS_INLINE void prefetch_rows(const struct profile *profile, const struct grouping *rows,
                                 uint32_t object)
{
    grouping_for_each (member, rows, object) {
        const struct profile_cost *row = &profile->costs.items[*member];
        __builtin_prefetch(&profile->instructions.items[row->instruction]);
        __builtin_prefetch(profile_packed_counts(profile, row->counts));
    }
}

static void divide(struct division *division, const struct profile *profile,
                   const struct grouping *rows, uint32_t object)
{
    CLEANUP(index_map_deinit) struct index_map numbers = {0};
    division->places.count = division->ranked.count = 0;
    grouping_for_each (member, rows, object) {
        const struct profile_cost *row = &profile->costs.items[*member];
        uint32_t number = index_map_intern(&numbers, key_of(division, profile, row->instruction),
                                           division->places.count);
        if (number == division->places.count)
            vector_push(&division->places, {.instruction = row->instruction});
        profile_add_counts(profile, row->counts, &division->places.items[number].costs);
    }
    vector_for_each (place, &division->places)
        vector_push(&division->ranked,
                    {place->instruction, profile_rank_score(profile, &place->costs),
                     .costs = &place->costs});
    ranking_sort(&division->ranked);
}

static void add_place_cells(const struct division *division, const struct profile *profile,
                            uint32_t instruction)
{
    const struct profile_instruction *code = &profile->instructions.items[instruction];
    uint32_t region = profile_region_of(profile, instruction);
    struct site_text site =
        division->is_by_line ? source_site(code->source) : region_site(profile, region);
    table_row(division->table, cell_text(*site.text ? site.text : "(no line)"),
              cell_text(region_owner(profile, region)));
}

static struct cell cell_quote(const struct division *division, const struct profile *profile,
                              uint32_t instruction)
{
    const struct line_quoter *quoter = division->quoter;
    const char *line =
        quoter ? quoter->read(quoter->context, profile->instructions.items[instruction].source)
               : NULL;
    if (!line)
        return cell_none();
    struct arena *arena = &division->table->document->arena;
    line = valid_utf8(arena, arena_strndup(arena, line, strnlen(line, 8UL * LONGEST_QUOTE)));
    if (utf8_width(line, strlen(line)) <= LONGEST_QUOTE)
        return cell_text(line);
    return cell_text(
        arena_format(arena, "%.*s...", (int)(utf8_skip(line, LONGEST_QUOTE) - line), line));
}

/* A last row sums those that are left out, so that the rows add up to the object's. */
static void add_rows(const struct division *division, const struct summary *summary,
                     const char *name, size_t most)
{
    const ranking *ranked = &division->ranked;
    size_t listed = min(ranking_count_missing(ranked), most);
    listed += listed + 1 == ranked->count;
    for (size_t i = 0; i < listed; i++) {
        table_row(division->table, cell_text(name));
        add_place_cells(division, summary->profile, ranked->items[i].index);
        add_cost_cells(division->table, summary, &ranked->items[i], 0);
        table_row(division->table, cell_quote(division, summary->profile, ranked->items[i].index));
    }
    struct costs sum = {0};
    for (size_t i = listed; i < ranked->count; i++)
        costs_add(&sum, ranked->items[i].costs);
    struct ranked rest = {NO_INDEX, profile_rank_score(summary->profile, &sum), .costs = &sum};
    if (listed == ranked->count)
        return;
    AUTO_FREE char *label = xformat("(%zu more)", ranked->count - listed);
    table_row(division->table, cell_text(name), cell_text(label), cell_none());
    add_cost_cells(division->table, summary, &rest, 0);
    table_row(division->table, cell_none());
}

static void group_costs_by_object(struct grouping *rows, const struct profile *profile)
{
    AUTO_FREE uint32_t *objects = xcalloc(profile->costs.count + 1, sizeof(*objects));
    for (size_t i = 0; i < profile->costs.count; i++)
        objects[i] = min(profile->costs.items[i].object, profile->objects.count);
    grouping_init(rows, objects, sizeof(*objects), profile->costs.count,
                  profile->objects.count + 1);
}

void add_places_of_objects(struct document *document, const struct summary *summary, size_t objects,
                           const struct line_quoter *quoter)
{
    const struct profile *profile = summary->profile;
    CLEANUP(grouping_deinit) struct grouping rows;
    group_costs_by_object(&rows, profile);
    struct division divisions[] = {division_new(document, profile, false),
                                   division_new(document, profile, true)};
    for (size_t i = 0; i < objects; i++) {
        uint32_t object = summary->objects.items[i].index;
        prefetch_rows(profile, &rows, object);
        for (struct division *division = divisions; division < divisions + 2; division++) {
            division->quoter = division->is_by_line && i < LEADING_OBJECTS ? quoter : NULL;
            divide(division, profile, &rows, object);
            add_rows(division, summary, profile->objects.items[object].name,
                     i < LEADING_OBJECTS ? PLACES_OF_A_LEADER : PLACES_OF_THE_REST);
        }
    }
    division_deinit(&divisions[0]);
    division_deinit(&divisions[1]);
}
