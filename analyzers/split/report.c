#include "analyzers/split/report.h"

#include "analyzers/report/chart.h"
#include "analyzers/split/layout.h"
#include "objgrind/base/quantity.h"
#include "objgrind/profile/sampling.h"

enum {
    USUAL_STRUCTS = 3,
    USUAL_LOOPS = 10,
    USUAL_AFFINITIES = 10,
    NEGLIGIBLE_RATIO = 100,
};

struct report {
    const struct profile *profile;
    struct document *document;
    bool has_misses; /* Samples of time or of page faults have none */
    struct arena arena;
    struct struct_list list;
    VECTOR(const struct struct_profile *) listed;
};

static struct cell cell_field_names(const struct struct_profile *record, const index_list *fields,
                                    struct arena *arena)
{
    struct cell *names = arena_alloc(arena, (fields->count + 1) * sizeof(*names));
    for (size_t i = 0; i < fields->count; i++)
        names[i] = cell_text(record->fields.items[fields->items[i]].name);
    return cell_list(names, fields->count);
}

static const char *title_of(const struct report *report, const struct struct_profile *record,
                            struct arena *arena)
{
    return record->name
               ?: arena_format(arena, "elements of %s",
                               report->profile->objects.items[record->objects.items[0]].name);
}

static void add_count_columns(struct table *table)
{
    static const char *const keys[] = {"accesses", "D1m", "D2m", "DLm"};
    for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
        table_add_column(table, NULL, keys[i]);
}

static void add_count_cells(struct table *table, const struct report *report,
                            const struct seen_counts *counts)
{
    table_row(table, cell_count(counts->accesses));
    for (unsigned level = 0; level < EVENT_LEVELS; level++)
        table_row(table, report->has_misses && (profile_is_sampled(report->profile) ||
                                                profile_has_level(report->profile, level))
                             ? cell_count(counts->misses[level])
                             : cell_none());
}

static struct cell cell_pair(const struct struct_profile *record, const struct affinity *edge,
                             struct arena *arena)
{
    uint32_t ends[] = {edge->first, edge->second};
    return cell_field_names(record, &(index_list){ends, 2, 2}, arena);
}

static struct cell cell_objects(const struct report *report, const struct struct_profile *record,
                                struct arena *arena)
{
    struct cell *names = arena_alloc(arena, record->objects.count * sizeof(*names));
    for (size_t i = 0; i < record->objects.count; i++)
        names[i] = cell_text(report->profile->objects.items[record->objects.items[i]].name);
    return cell_list(names, record->objects.count);
}

static bool can_split(const struct struct_profile *record)
{
    return record->groups.count > 1 && record->element_count > 1;
}

static void add_struct_rows(const void *data, size_t start, size_t end, struct table *table)
{
    const struct report *report = data;
    struct arena *arena = &table->document->arena;
    for (size_t row = start; row < end; row++) {
        const struct struct_profile *record = report->listed.items[row];
        struct cell *groups = arena_alloc(arena, record->groups.count * sizeof(*groups));
        for (size_t i = 0; i < record->groups.count; i++)
            groups[i] = cell_field_names(record, &record->groups.items[i].fields, arena);
        table_row(table, cell_text(title_of(report, record, arena)), cell_size(record->bytes),
                  cell_flag(!record->name), cell_objects(report, record, arena),
                  cell_events(&record->costs, report->profile->events & ~fetch_events()),
                  cell_percent(record->line_use.used, record->line_use.fetched),
                  cell_list(groups, record->groups.count),
                  cell_text(can_split(record) ? declare_groups(record, arena) : NULL));
        vector_for_each (field, &record->fields) {
            table_row(table->nested, cell_text(field->name), cell_count(field->offset),
                      cell_size(field->bytes), cell_count(field->group));
            add_count_cells(table->nested, report, &field->counts);
        }
    }
}

/* Every field has a row, whether it is used or not, so there may be millions. */
static void tabulate_structs(struct report *report)
{
    struct table *structs =
        document_table(report->document, "structs", {NULL, "name"}, {NULL, "bytes"},
                       {NULL, "inferred"}, {NULL, "objects"}, {NULL, "events"}, {NULL, "line_use"},
                       {NULL, "groups"}, {NULL, "declarations"});
    add_count_columns(table_nest(structs, "fields", {NULL, "name"}, {NULL, "offset"},
                                 {NULL, "bytes"}, {NULL, "group"}));
    table_add_source(structs, (struct row_source){add_struct_rows, report, report->listed.count,
                                                  report->profile->fields.count});
}

static void tabulate_uses(struct report *report)
{
    const struct profile *profile = report->profile;
    struct table *affinities = document_table(report->document, "affinities", {NULL, "struct"},
                                              {NULL, "fields"}, {NULL, "affinity"});
    struct table *loops = document_table(report->document, "loops", {NULL, "struct"},
                                         {NULL, "site"}, {NULL, "function"}, {NULL, "field"});
    add_count_columns(loops);
    vector_for_each (listed, &report->listed) {
        const struct struct_profile *record = *listed;
        struct cell title = cell_text(title_of(report, record, &report->arena));
        vector_for_each (edge, &record->affinities)
            table_row(affinities, title, cell_pair(record, edge, &report->arena),
                      cell_percent(edge->share, 1));
        vector_for_each (entry, &record->loops) {
            table_row(loops, title, cell_text(region_site(profile, entry->region).text),
                      cell_text(region_owner(profile, entry->region)),
                      cell_text(record->fields.items[entry->field].name));
            add_count_cells(loops, report, &entry->counts);
        }
    }
}

struct loop_summary {
    uint32_t region;
    index_list fields;
    struct seen_counts counts;
    double cost;
};

static int costliest_first(const void *left, const void *right)
{
    const struct loop_summary *a = left, *b = right;
    return compare_values(b->cost, a->cost) ?: compare_values(a->region, b->region);
}

enum {
    CHART_LOOPS = 8,
    CHART_FIELD_ROWS = 40
};

/* The least cost that a field needs for a row, if they are too many. */
static double least_cost_drawn(const struct profile *profile, const struct struct_profile *record)
{
    AUTO_VECTOR(struct loop_summary, fields);
    vector_for_each (field, &record->fields)
        vector_push(&fields, {.cost = access_cost(profile, &field->counts)});
    vector_sort(&fields, costliest_first);
    return fields.count > CHART_FIELD_ROWS ? fields.items[CHART_FIELD_ROWS - 1].cost : 0;
}

static void chart_fields(struct report *report, const struct struct_profile *record,
                         const struct loop_summary *loops, size_t loop_count, double total)
{
    const struct profile *profile = report->profile;
    struct chart *chart = document_chart(
        report->document, CHART_FIELDS, chart_limit(report->document, SIZE_MAX, USUAL_STRUCTS),
        "Field heat: %s", title_of(report, record, &report->arena));
    if (!chart)
        return;
    chart->shade = (struct axis){.title = "Share of its cost", UNIT_SHARE};
    struct series *cells = chart_series(chart, MARK_CELLS, NULL);
    CLEANUP(index_map_deinit) struct index_map columns = {0};
    chart_add_name(chart, &chart->x, "all loops");
    for (size_t i = 0; i < min(loop_count, CHART_LOOPS); i++)
        index_map_put(&columns, loops[i].region,
                      chart_add_name(chart, &chart->x, "%s",
                                     region_loop(profile, loops[i].region)
                                         ? region_site(profile, loops[i].region).text
                                         : region_owner(profile, loops[i].region)));
    CLEANUP(index_map_deinit) struct index_map rows = {0};
    double least = least_cost_drawn(profile, record);
    vector_for_each (field, &record->fields) {
        double cost = access_cost(profile, &field->counts);
        if (cost < least || chart->y.names.count == CHART_FIELD_ROWS)
            continue;
        double row = chart_add_name(chart, &chart->y, "%s  +%llu", field->name,
                                    (unsigned long long)field->offset);
        index_map_put(&rows, field - record->fields.items, row);
        if (cost)
            series_add(cells, .y = row, .value = cost / total);
    }
    vector_for_each (entry, &record->loops) {
        uint32_t column = index_map_get(&columns, entry->region);
        uint32_t row = index_map_get(&rows, entry->field);
        if (column != NO_INDEX && row != NO_INDEX)
            series_add(cells, .x = column, .y = row,
                       .value = access_cost(profile, &entry->counts) / total);
    }
}

static void show_loops(struct report *report, const struct struct_profile *record)
{
    const struct profile *profile = report->profile;
    AUTO_VECTOR(struct loop_summary, loops);
    double total = 0;
    vector_for_each (entry, &record->loops) {
        if (!loops.count || vector_last(&loops)->region != entry->region)
            vector_push(&loops, {.region = entry->region});
        vector_push(&vector_last(&loops)->fields, entry->field);
        seen_counts_add(&vector_last(&loops)->counts, &entry->counts);
        vector_last(&loops)->cost += access_cost(profile, &entry->counts);
        total += access_cost(profile, &entry->counts);
    }
    vector_sort(&loops, costliest_first);
    chart_fields(report, record, loops.items, loops.count, total);
    struct table *table =
        document_table(report->document, NULL, {"Loop", NULL}, {"Function", NULL}, {"Cost", NULL},
                       {report->has_misses ? "L1 misses" : "Samples", NULL}, {"Fields", NULL});
    vector_for_each (loop, &loops) {
        if (table->row_count < document_limit(report->document, loops.count, USUAL_LOOPS))
            table_row(
                table, cell_text(region_site(profile, loop->region).text),
                cell_text(region_owner(profile, loop->region)), cell_percent(loop->cost, total),
                cell_count(report->has_misses ? loop->counts.misses[0] : loop->counts.accesses),
                cell_field_names(record, &loop->fields, &report->arena));
        vector_free(&loop->fields);
    }
}

static void show_groups(struct report *report, const struct struct_profile *record)
{
    struct document *document = report->document;
    struct table *edges = document_table(document, NULL, {"Fields", NULL}, {"Affinity", NULL});
    for (size_t i = 0; i < document_limit(document, record->affinities.count, USUAL_AFFINITIES);
         i++)
        table_row(edges, cell_pair(record, &record->affinities.items[i], &report->arena),
                  cell_percent(record->affinities.items[i].share, 1));
    double total = 0;
    vector_for_each (group, &record->groups)
        total += group->cost;
    struct table *groups =
        document_table(document, NULL, {"Group", NULL}, {"Cost", NULL}, {"Fields", NULL});
    vector_for_each (group, &record->groups)
        table_row(groups, cell_count(groups->row_count + 1), cell_percent(group->cost, total),
                  cell_field_names(record, &group->fields, &report->arena));
    document_paragraph(document, "As parallel arrays, with one index for all:");
    document_code(document, "%s", declare_groups(record, &report->arena));
}

static void show_summary(struct report *report, const struct struct_profile *record)
{
    struct arena *arena = &report->arena;
    bool is_sampled = profile_is_sampled(report->profile);
    const char *others = "", *line_use = "";
    if (record->objects.count > 1)
        others = arena_format(arena, " and %zu more", record->objects.count - 1);
    if (record->line_use.fetched > 0)
        line_use = arena_format(arena, " %.0f%% of each fetched line is used.",
                                100 * record->line_use.used / record->line_use.fetched);
    document_paragraph(report->document, "In %s%s, with %s %s.%s%s",
                       report->profile->objects.items[record->objects.items[0]].name, others,
                       format_count(is_sampled ? record->costs.of[EVENT_SAMPLES]
                                               : costs_data_misses(&record->costs, 0))
                           .text,
                       is_sampled ? "samples" : "L1 misses", line_use,
                       record->name ? "" : " Its size and offsets are inferred from strides.");
}

static void show(struct report *report, const struct struct_profile *record)
{
    struct document *document = report->document;
    document_heading(document, "%s", title_of(report, record, &report->arena));
    show_summary(report, record);
    AUTO_FREE char *drawing = draw_layout(record, report->profile, report->has_misses);
    document_code(document, "%s", drawing);
    show_loops(report, record);
    if (record->copied_cost > record->cost / 4)
        document_paragraph(document,
                           "%.0f%% of its cost is in moving whole elements, which says nothing of "
                           "affinity, and which a split would not lessen.",
                           100 * record->copied_cost / record->cost);
    if (can_split(record))
        show_groups(report, record);
    else
        document_paragraph(document, "%s, so there is nothing to split.",
                           record->element_count > 1 ? "Its fields are used together"
                                                     : "There is only one of it");
}

/* Text spares people the structs that hardly miss. */
static uint64_t least_score(const struct report *report)
{
    if (report->document->view.format != FORMAT_TEXT || report->document->view.top)
        return 0;
    struct costs totals = profile_totals(report->profile);
    return profile_miss_score(report->profile, &totals) / NEGLIGIBLE_RATIO;
}

static void add_meaning(struct document *document, const struct profile *profile)
{
    const char *meaning = sample_meaning(profile_sample_source(profile));
    document_value(document, "meaning", cell_text(meaning));
    document_paragraph(document,
                       "%s A field that is always reached quickly, as the second of a line is, may "
                       "have no samples though it is used: check the groups against the source.",
                       meaning);
}

static void list_structs(struct report *report)
{
    struct_list_init(&report->list, report->profile);
    uint64_t least = least_score(report);
    vector_for_each (record, &report->list.all) {
        if (record->fields.count > 1 && record->score >= least)
            vector_push(&report->listed, record);
    }
    report->listed.count = document_limit(report->document, report->listed.count, USUAL_STRUCTS);
}

static void release_report(void *data)
{
    struct report *report = data;
    vector_free(&report->listed);
    struct_list_deinit(&report->list);
    arena_deinit(&report->arena);
}

struct error *split_report(const struct profile *profile, struct document *document)
{
    bool is_sampled = profile_is_sampled(profile);
    if (!is_sampled && !event_set_has(profile->events, EVENT_D1MR))
        return error_new("this profile has no simulated misses; record one with `objgrind run`");
    struct report *report = document_keep(document, sizeof(*report), release_report);
    *report = (struct report){.profile = profile,
                              .document = document,
                              .has_misses = !is_sampled || profile_has_sampled_levels(profile)};
    list_structs(report);
    document->title = "Structs";
    document_value(document, "estimated", cell_flag(!profile->has_full_detail));
    if (is_sampled)
        add_meaning(document, profile);
    if (document_is_for_people(document)) {
        vector_for_each (record, &report->listed)
            show(report, *record);
    } else {
        tabulate_structs(report);
        tabulate_uses(report);
    }
    document_paragraph(document, "%s%s",
                       report->listed.count
                           ? "`objgrind advise` simulates new layouts, and says which of them gain."
                           : "No struct was seen to cause a noticeable share of the cost.",
                       profile->has_full_detail || is_sampled
                           ? ""
                           : " Fields and line use are estimated from bursts, which may miss a "
                             "rare field; record with --detail=yes to have them exact.");
    return NULL;
}
