#include "analyzers/summary/tables.h"

#include <math.h>

#include "analyzers/summary/samples.h"
#include "objgrind/base/quantity.h"
#include "objgrind/profile/sampling.h"
#include "objgrind/profile/spread.h"

enum {
    USUAL_OBJECTS_OF_A_LOOP = 3,
    NEGLIGIBLE_RATIO = 100, /* To the worst row: the loader and the like */
};

size_t rows_to_list(const struct document *document, const ranking *items, size_t usual)
{
    size_t count = document_is_for_people(document) ? ranking_count_missing(items) : items->count;
    count = document_limit(document, count, usual);
    if (document->view.format == FORMAT_TEXT && !document->view.top) {
        while (count && items->items[count - 1].score < items->items[0].score / NEGLIGIBLE_RATIO)
            count--;
    }
    return count;
}

/* A simulation's are for people alone, and a program may ask for a million rows. */
static bool has_cost_columns(const struct table *table, const struct profile *profile)
{
    return document_is_for_people(table->document) || profile_is_sampled(profile);
}

static struct cell cell_measured(const struct profile *profile, const struct costs *costs,
                                 enum event event)
{
    return event_set_has(profile->events, event) ? cell_count(costs->of[event]) : cell_none();
}

void add_cost_columns(struct table *table, const struct profile *profile, int kept_level)
{
    table_add_column(table, NULL, "events");
    if (!has_cost_columns(table, profile))
        return;
    if (profile_is_sampled(profile)) {
        add_sample_columns(table);
        return;
    }
    for (int level = 0; level < EVENT_LEVELS; level++) {
        if (kept_level == level || kept_level == ALL_LEVELS)
            table_add_column(table, level_name(level), NULL);
        else
            table_add_spare_column(table, level_name(level));
    }
    table_add_column(table, "Share", NULL);
    table_add_column(table, "Mostly", NULL);
}

void add_cost_cells(struct table *table, const struct summary *summary, const struct ranked *item,
                    event_set events)
{
    const struct profile *profile = summary->profile;
    table_row(table, cell_events(item->costs, events));
    if (!has_cost_columns(table, profile))
        return;
    if (profile_is_sampled(profile)) {
        add_sample_cells(table, summary, item);
        return;
    }
    for (unsigned level = 0; level < EVENT_LEVELS; level++) {
        struct cell misses = cell_count(costs_data_misses(item->costs, level));
        table_row(table, profile_has_level(profile, level) ? misses : cell_none());
    }
    struct miss_cause cause = main_miss_cause(profile, item->costs);
    char mostly[16];
    stpcpy(stpcpy(stpcpy(mostly, level_name(cause.level)), cause.class ? " " : ""),
           cause.class ?: "");
    table_row(table, cell_percent(item->score, summary->total_score),
              cell_text(item->score ? mostly : NULL));
}

static event_set object_events(const struct profile *profile)
{
    return profile->events & ~fetch_events();
}

static bool any_has_type(const struct summary *summary, size_t rows)
{
    for (size_t row = 0; row < rows; row++) {
        if (summary->profile->objects.items[summary->objects.items[row].index].type)
            return true;
    }
    return false;
}

static void add_worst_loop_cell(struct table *table, const struct profile *profile, uint32_t region)
{
    if (region == NO_INDEX) {
        table_row(table, cell_none());
        return;
    }
    AUTO_FREE char *text = region_loop(profile, region)
                               ? xstrdup(region_site(profile, region).text)
                               : xformat("in %s", region_owner(profile, region));
    table_row(table, cell_text(text));
}

static void add_object_cells(struct table *table, const struct profile_object *object)
{
    struct site_text site = source_site(object->site);
    table_row(table, cell_text(object->name), cell_text(object_kind_name(object->kind)),
              cell_text(object->type), cell_text(site.text), cell_size(object->bytes),
              cell_count(object->blocks));
}

/* A page has no room for both a type and a size, nor for a site that the name already gives. */
static void add_shown_object_cells(struct table *table, const struct profile_object *object,
                                   bool shows_types)
{
    struct site_text site = source_site(object->site);
    struct short_text size = format_size(object->bytes);
    if (shows_types)
        table_row(table, cell_text(object->type ?: object->bytes ? size.text : NULL));
    else
        table_row(table, object->bytes ? cell_size(object->bytes) : cell_none());
    table_row(table, cell_text(strstr(object->name, site.text) ? NULL : site.text));
}

static void add_object_rows(const void *data, size_t start, size_t end, struct table *table)
{
    const struct summary *summary = data;
    const struct profile *profile = summary->profile;
    bool is_shown = document_is_for_people(table->document);
    bool shows_types = is_shown && any_has_type(summary, end);
    for (size_t row = start; row < end; row++) {
        const struct ranked *object = &summary->objects.items[row];
        add_object_cells(table, &profile->objects.items[object->index]);
        if (is_shown)
            add_shown_object_cells(table, &profile->objects.items[object->index], shows_types);
        add_cost_cells(table, summary, object, object_events(profile));
        if (is_shown)
            add_worst_loop_cell(table, profile, summary->worst_regions[object->index]);
    }
}

void add_objects_table(struct document *document, const struct summary *summary, size_t rows,
                       bool is_brief)
{
    const struct profile *profile = summary->profile;
    bool is_shown = document_is_for_people(document);
    struct table *table =
        document_table(document, "objects", {"Object", "name"}, {NULL, "kind"}, {NULL, "type"},
                       {NULL, "site"}, {NULL, "bytes"}, {NULL, "blocks"});
    if (is_shown) {
        table_add_column(table,
                         is_brief                      ? NULL
                         : any_has_type(summary, rows) ? "Type"
                                                       : "Size",
                         NULL);
        table_add_column(table, is_brief ? NULL : "Allocated", NULL);
    }
    add_cost_columns(table, profile,
                     rows ? (int)main_miss_cause(profile, summary->objects.items->costs).level
                          : ALL_LEVELS);
    if (is_shown)
        table_add_column(table, "Worst loop", NULL);
    table_add_source(table, (struct row_source){add_object_rows, summary, .count = rows});
}

static void add_objects_of_loop(struct table *table, struct region_view *view, uint32_t region)
{
    const struct profile *profile = view->summary->profile;
    const ranking *objects = region_view_objects(view, region);
    size_t rows = rows_to_list(table->document, objects, USUAL_OBJECTS_OF_A_LOOP);
    for (size_t row = 0; row < rows; row++)
        __builtin_prefetch(profile->objects.items[objects->items[row].index].name);
    for (size_t row = 0; row < rows; row++) {
        table_row(table, cell_text(profile->objects.items[objects->items[row].index].name));
        add_cost_cells(table, view->summary, &objects->items[row], object_events(profile));
    }
}

static void add_loop_rows(const void *data, size_t start, size_t end, struct table *loops)
{
    const struct summary *summary = data;
    const struct profile *profile = summary->profile;
    CLEANUP(region_view_deinit) struct region_view view = summary_view(summary);
    for (size_t row = start; row < end; row++) {
        const struct ranked *region = &summary->regions.items[row];
        struct site_text site = region_site(profile, region->index);
        table_row(loops, cell_text(site.text), cell_text(region_owner(profile, region->index)));
        add_cost_cells(loops, summary, region, profile->events);
        add_objects_of_loop(loops->nested, &view, region->index);
    }
}

void add_loops_table(struct document *document, const struct summary *summary, size_t rows)
{
    const struct profile *profile = summary->profile;
    struct table *loops = document_table(document, "loops", {"Loop, and its objects", "site"},
                                         {"Function", "function"});
    struct table *objects = table_nest(loops, "objects", {"Object", "name"});
    add_cost_columns(loops, profile, ALL_LEVELS);
    add_cost_columns(objects, profile, ALL_LEVELS);
    table_add_source(loops,
                     (struct row_source){add_loop_rows, summary, rows, profile->costs.count});
}

void add_levels_table(struct document *document, const struct summary *summary)
{
    const struct profile *profile = summary->profile;
    const struct costs *totals = &summary->totals;
    struct table *table =
        document_table(document, NULL, {"Cache", NULL}, {"Data accesses", NULL}, {"Misses", NULL},
                       {"Rate", NULL}, {"Cold", NULL}, {"Capacity", NULL}, {"Conflict", NULL},
                       {"Coherence", NULL}, {"Instruction misses", NULL});
    uint64_t accesses = costs_accesses(totals);
    for (unsigned level = 0; level < EVENT_LEVELS; level++) {
        if (!profile_has_level(profile, level))
            continue;
        uint64_t misses = costs_data_misses(totals, level);
        table_row(table, cell_text(level_name(level)), cell_count(accesses), cell_count(misses),
                  cell_percent(misses, accesses));
        for (unsigned i = 0; i < CLASS_COUNT; i++)
            table_row(table,
                      cell_measured(profile, totals, event_at_level(FIRST_CLASS + i, level)));
        table_row(table, cell_measured(profile, totals, event_at_level(EVENT_I1MR, level)));
        accesses = misses;
    }
}

void add_caches_table(struct document *document, const struct profile *profile)
{
    struct table *table = document_table(document, "caches", {NULL, "name"}, {NULL, "bytes"},
                                         {NULL, "ways"}, {NULL, "line"}, {NULL, "traits"});
    vector_for_each (cache, &profile->caches) {
        table_row(table, cell_text(cache->name), cell_size(cache->bytes), cell_count(cache->ways),
                  cell_size(cache->line), cell_text(cache->traits));
    }
}

/* People see an object's size, and its misses at the level that costs most. */
static void show_spread(struct table *table, const struct profile *profile,
                        const struct ranked *object, const struct profile_spread *spread)
{
    unsigned level = main_miss_cause(profile, object->costs).level;
    bool is_size = strcmp(spread->measure, SIZE_MEASURE) == 0;
    if (!is_size && strcmp(spread->measure, misses_measure(level)) != 0)
        return;
    struct cell (*amount)(uint64_t) = is_size ? cell_size : cell_count;
    AUTO_FREE char *misses = xformat("%s misses", level_name(level));
    double mean = spread_mean(profile, spread);
    table_row(table, cell_text(profile->objects.items[object->index].name),
              cell_text(is_size ? "size" : misses), amount(spread_least(profile, spread)),
              amount(llround(mean)), amount(spread->most), cell_real(spread->most / mean, 2));
}

void add_spread_table(struct document *document, const struct summary *summary, size_t rows)
{
    const struct profile *profile = summary->profile;
    struct table *shown =
        document_table(document, NULL, {"Object", NULL}, {"In one rank", NULL}, {"Min", NULL},
                       {"Mean", NULL}, {"Max", NULL}, {"Max/mean", NULL});
    struct table *exact = document_table(document, "spread", {NULL, "object"}, {NULL, "measure"},
                                         {NULL, "min"}, {NULL, "mean"}, {NULL, "max"});

    CLEANUP(grouping_deinit) struct grouping groups;
    grouping_by_member(&groups, &profile->spreads, object, profile->objects.count);
    for (size_t row = 0; row < rows; row++) {
        const struct ranked *object = &summary->objects.items[row];
        grouping_for_each (member, &groups, object->index) {
            const struct profile_spread *spread = &profile->spreads.items[*member];
            show_spread(shown, profile, object, spread);
            table_row(exact, cell_text(profile->objects.items[object->index].name),
                      cell_text(spread->measure), cell_count(spread_least(profile, spread)),
                      cell_real(spread_mean(profile, spread), 1), cell_count(spread->most));
        }
    }
}
