#include "analyzers/curve/curve.h"

#include "analyzers/report/chart.h"
#include "objgrind/base/quantity.h"
#include "objgrind/profile/rollup.h"

enum {
    SHOWN_KNEES = 2, /* Of an object: more would be cut short in a terminal */
    FULLY_ASSOCIATIVE = 0,
    USUAL_OBJECTS = 5,
    NEGLIGIBLE_RATIO = 100,
    /* A step is steep if it takes away a fifth of the misses, and they were not few already. */
    STEEP_RATIO = 5,
    FEW_MISSES_RATIO = 1000, /* To the accesses */
};

/* Of one object, or of the run. */
struct curve {
    uint32_t object;
    uint64_t accesses, weight;
    struct {
        struct profile_curve_point *items; /* By size, then ways. An object's lie in the profile */
        size_t count;
    } points;
    VECTOR(struct cell) knees;
};

typedef VECTOR(struct curve) curve_list;

/* There may be tens of millions of points, so tables for programs are made from it as they go. */
struct curves {
    struct profile profile;
    struct curve run;
    curve_list objects;
};

static void release_curves(void *data)
{
    struct curves *curves = data;
    vector_for_each (curve, &curves->objects)
        vector_free(&curve->knees);
    vector_free(&curves->objects);
    vector_free(&curves->run.knees);
    free(curves->run.points.items);
    profile_deinit(&curves->profile);
}

static int by_size_then_ways(const void *left, const void *right)
{
    const struct profile_curve_point *a = left, *b = right;
    return compare_values(a->bytes, b->bytes) ?: compare_values(a->ways, b->ways);
}

static struct cell misses_at(const struct curve *curve, uint64_t bytes, uint32_t ways)
{
    const struct profile_curve_point *point =
        bsearch(&(struct profile_curve_point){.ways = ways, .bytes = bytes}, curve->points.items,
                curve->points.count, sizeof(*point), by_size_then_ways);
    return point ? cell_count(point->misses) : cell_none();
}

/* A knee is where a run of steep steps ends: the size at which a working set has come to fit. */
static void find_knees(struct curve *curve)
{
    const struct profile_curve_point *last = NULL;
    bool was_steep = false;
    vector_for_each (point, &curve->points) {
        if (point->ways != FULLY_ASSOCIATIVE)
            continue;
        uint64_t drop = last ? last->misses - point->misses : 0;
        bool is_steep =
            drop && drop >= last->misses / STEEP_RATIO && drop > curve->accesses / FEW_MISSES_RATIO;
        if (is_steep && was_steep)
            curve->knees.count--;
        if (is_steep)
            vector_push(&curve->knees, cell_size(point->bytes));
        curve->weight += point->misses;
        was_steep = is_steep;
        last = point;
    }
}

static int heaviest_first(const void *left, const void *right)
{
    const struct curve *a = left, *b = right;
    return compare_values(b->weight, a->weight) ?: compare_values(a->object, b->object);
}

/* The collector gives each object the same points, together. */
static void gather_objects(struct profile *profile, curve_list *objects)
{
    AUTO_FREE struct costs *costs = profile_costs_by_object(profile);
    vector_for_each (point, &profile->curve_points) {
        if (!objects->count || vector_last(objects)->object != point->object)
            vector_push(objects, {.object = point->object,
                                  .accesses = costs_accesses(&costs[point->object]),
                                  .points.items = point});
        vector_last(objects)->points.count++;
    }
    vector_for_each (curve, objects) {
        vector_sort(&curve->points, by_size_then_ways);
        find_knees(curve);
    }
    vector_sort(objects, heaviest_first);
}

static void sum_objects(struct curves *curves)
{
    struct curve *run = &curves->run;
    struct costs totals = profile_totals(&curves->profile);
    run->accesses = costs_accesses(&totals);
    run->points.count = curves->objects.count ? curves->objects.items->points.count : 0;
    run->points.items = xcalloc(run->points.count + 1, sizeof(*run->points.items));
    vector_for_each (curve, &curves->objects) {
        for (size_t i = 0; i < run->points.count; i++) {
            struct profile_curve_point point = curve->points.items[i];
            point.misses += run->points.items[i].misses;
            run->points.items[i] = point;
        }
    }
    find_knees(run);
}

static struct cell cell_knees(const struct curve *curve)
{
    return cell_list(curve->knees.items, curve->knees.count);
}

static void add_points(struct table *table, const struct curve *curve)
{
    vector_for_each (point, &curve->points)
        table_row(table, cell_size(point->bytes),
                  point->ways ? cell_count(point->ways) : cell_none(), cell_count(point->misses));
}

static void add_object_rows(const void *data, size_t start, size_t end, struct table *table)
{
    const struct curves *curves = data;
    for (size_t row = start; row < end; row++) {
        const struct curve *curve = &curves->objects.items[row];
        table_row(table, cell_text(curves->profile.objects.items[curve->object].name),
                  cell_count(curve->accesses), cell_knees(curve));
        add_points(table->nested, curve);
    }
}

static void tabulate(struct document *document, const struct curves *curves)
{
    const struct profile *profile = &curves->profile;
    const struct curve *run = &curves->run;
    const struct column columns[] = {{NULL, "bytes"}, {NULL, "ways"}, {NULL, "misses"}};
    document_value(document, "line", cell_size(profile_data_cache(profile, 0)->line));
    document_value(document, "accesses", cell_count(run->accesses));
    document_value(document, "knees", cell_knees(run));
    add_points(document_add_table(document, "points", columns, ARRAY_SIZE(columns)), run);
    struct table *table =
        document_table(document, "objects", {NULL, "name"}, {NULL, "accesses"}, {NULL, "knees"});
    table_add_nested(table, "points", columns, ARRAY_SIZE(columns));
    size_t count = document_limit(document, curves->objects.count, 0);
    table_add_source(
        table, (struct row_source){add_object_rows, curves, count, count * run->points.count});
}

static bool has_knee(const struct curve *curve, uint64_t bytes)
{
    vector_for_each (knee, &curve->knees) {
        if (knee->number == bytes)
            return true;
    }
    return false;
}

static const char *cache_of_size(const struct profile *profile, uint64_t bytes)
{
    for (unsigned level = 0; level < EVENT_LEVELS; level++) {
        const struct profile_cache *cache = profile_data_cache(profile, level);
        if (cache && cache->bytes == bytes)
            return level_name(level);
    }
    return NULL;
}

/* The size from which no cache misses noticeably more than the largest does. */
static uint64_t flat_from(const struct curve *run)
{
    uint64_t least = vector_last(&run->points)->misses, bytes = 0;
    vector_for_each (point, &run->points) {
        if (point->ways != 1 && point->misses > least + least / NEGLIGIBLE_RATIO)
            bytes = point->bytes;
    }
    return 2 * max(bytes, run->points.items[0].bytes);
}

static struct chart *start_chart(struct document *document, const char *title)
{
    struct chart *chart = document_chart(document, CHART_CURVES, SIZE_MAX, "%s", title);
    if (chart) {
        chart->x = (struct axis){.title = "Cache size", UNIT_BYTES, .is_logarithmic = true};
        chart->y = (struct axis){.title = "Misses", .is_logarithmic = true};
    }
    return chart;
}

static void draw_curve(struct chart *chart, enum mark mark, const char *name,
                       const struct curve *curve, uint32_t ways, uint64_t largest)
{
    struct series *series = chart_series(chart, mark, name);
    vector_for_each (point, &curve->points) {
        if (point->ways == ways && point->bytes <= largest && point->misses)
            series_add(series, .x = (double)point->bytes, .y = (double)point->misses);
    }
}

static void mark_caches(struct chart *chart, const struct profile *profile, uint64_t largest)
{
    for (unsigned level = 0; level < EVENT_LEVELS; level++) {
        const struct profile_cache *cache = profile_data_cache(profile, level);
        if (cache && cache->bytes <= largest)
            series_add(chart_series(chart, MARK_RULE, level_name(level)),
                       .x = (double)cache->bytes);
    }
}

static void chart_run(struct document *document, const struct profile *profile,
                      const struct curve *run)
{
    struct chart *chart = start_chart(document, "Misses against cache size and ways");
    if (!chart)
        return;
    uint64_t largest = 4 * flat_from(run);
    for (uint32_t ways = 1; ways <= 16; ways *= 2)
        draw_curve(chart, MARK_LINE, arena_format(&document->arena, "%u-way", ways), run, ways,
                   largest);
    draw_curve(chart, MARK_CURVE, "full", run, FULLY_ASSOCIATIVE, largest);
    mark_caches(chart, profile, largest);
}

static void chart_objects(struct document *document, const struct profile *profile,
                          const struct curve *run, const struct curve *objects, size_t count)
{
    struct chart *chart =
        start_chart(document, "Each object's misses in a fully associative cache");
    if (!chart)
        return;
    uint64_t largest = 4 * flat_from(run);
    for (size_t i = 0; i < chart_limit(document, count, USUAL_OBJECTS); i++)
        draw_curve(chart, MARK_CURVE, profile->objects.items[objects[i].object].name, &objects[i],
                   FULLY_ASSOCIATIVE, largest);
    mark_caches(chart, profile, largest);
}

static void show_run(struct document *document, const struct profile *profile,
                     const struct curve *run)
{
    static const uint32_t ways[] = {1, 2, 4, 8, 12, 16, FULLY_ASSOCIATIVE};
    struct table *table =
        document_table(document, NULL, {"Size", NULL}, {"1-way", NULL}, {"2-way", NULL},
                       {"4-way", NULL}, {"8-way", NULL}, {"12-way", NULL}, {"16-way", NULL},
                       {"Full", NULL}, {"Knee", NULL}, {"Cache", NULL});
    uint64_t largest = flat_from(run);
    vector_for_each (point, &run->points) {
        uint64_t bytes = point->bytes;
        if (point->ways != FULLY_ASSOCIATIVE || bytes > largest ||
            (bytes & (bytes - 1) && !has_knee(run, bytes) && !cache_of_size(profile, bytes)))
            continue;
        table_row(table, cell_size(bytes));
        for (size_t i = 0; i < ARRAY_SIZE(ways); i++)
            table_row(table, misses_at(run, bytes, ways[i]));
        table_row(table, cell_text(has_knee(run, bytes) ? "<--" : NULL),
                  cell_text(cache_of_size(profile, bytes)));
    }
}

static void show_objects(struct document *document, const struct profile *profile,
                         const struct curve *run, const curve_list *objects)
{
    size_t count = document_limit(document, objects->count, USUAL_OBJECTS);
    while (!document->view.top && count > 1 &&
           objects->items[count - 1].weight < run->weight / NEGLIGIBLE_RATIO)
        count--;
    chart_objects(document, profile, run, objects->items, count);
    struct table *table = document_table(document, NULL, {"Object", NULL});
    uint64_t first = 4 * run->points.items[0].bytes, largest = 2 * flat_from(run);
    for (uint64_t bytes = first; bytes <= largest; bytes *= 4)
        table_add_column(table, arena_strdup(&document->arena, format_size(bytes).text), NULL);
    table_add_column(table, "Last knees", NULL);
    for (const struct curve *curve = objects->items; curve < objects->items + count; curve++) {
        table_row(table, cell_text(profile->objects.items[curve->object].name));
        for (uint64_t bytes = first; bytes <= largest; bytes *= 4)
            table_row(table, misses_at(curve, bytes, FULLY_ASSOCIATIVE));
        size_t skipped = curve->knees.count - min(curve->knees.count, SHOWN_KNEES);
        table_row(table, skipped ? cell_list(curve->knees.items + skipped, SHOWN_KNEES)
                                 : cell_knees(curve));
    }
}

static void show(struct document *document, const struct profile *profile, const struct curve *run,
                 const curve_list *objects)
{
    if (!objects->count) {
        document_paragraph(document, "The run counted no access that any cache would miss.");
        return;
    }
    document_paragraph(document,
                       "Misses of one LRU cache with %u-byte lines that sees all %s data accesses. "
                       "At a knee, a working set has come to fit.",
                       profile_data_cache(profile, 0)->line, format_count(run->accesses).text);
    chart_run(document, profile, run);
    show_run(document, profile, run);
    document_paragraph(document, "Each object's part of the fully associative cache's misses:");
    show_objects(document, profile, run, objects);
}

struct error *curve_report(const struct replay *replay, const struct profile_filter *filter,
                           struct document *document)
{
    struct engine_options options = replay->options;
    options.curves = true;
    options.detail = false;
    struct curves *curves = document_keep(document, sizeof(*curves), release_curves);
    struct profile *profile = &curves->profile;
    struct stage *engine = engine_stage_new(&options);
    struct error *error = replay_run(replay, engine);
    if (!error)
        replay_profile(replay, engine, profile);
    stages_free(engine);
    TRY(error);
    TRY(filter_check(filter, profile));
    profile_narrow(profile, filter);

    gather_objects(profile, &curves->objects);
    sum_objects(curves);
    document->title = "Miss curves";
    if (document_is_for_people(document))
        show(document, profile, &curves->run, &curves->objects);
    else
        tabulate(document, curves);
    return NULL;
}
