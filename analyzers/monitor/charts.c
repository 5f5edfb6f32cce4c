/* Pictures of frames: taps' rates, measures, and objects' misses over time. */
#include <math.h>

#include "analyzers/monitor/presenter.h"
#include "analyzers/report/chart.h"
#include "objgrind/profile/rollup.h"

enum {
    USUAL_LINES = 6,
    USUAL_MEASURES = 4,
    INVISIBLE_RATIO = 100,
    MISS_RATE_INSTRUCTIONS = 1000,
};

static enum unit time_unit(const struct presenter *presenter)
{
    return presenter->results->setup->clock == CLOCK_NANOSECONDS ? UNIT_NANOSECONDS : UNIT_NUMBER;
}

static struct chart *start_chart(const struct presenter *presenter, enum chart_kind kind,
                                 const char *what, struct axis y)
{
    struct chart *chart = document_chart(presenter->document, kind, SIZE_MAX, "%s over time", what);
    if (chart) {
        bool is_simulated = presenter->results->setup->clock == CLOCK_SIMULATED;
        chart->x =
            (struct axis){.title = is_simulated ? "Instructions" : "Time", time_unit(presenter)};
        chart->y = y;
    }
    return chart;
}

/* A level stretch of a line or a band, placed from the run's start. */
static void add_step(const struct presenter *presenter, struct series *series, int64_t start,
                     int64_t end, struct point point)
{
    int64_t origin = presenter->results->start;
    point.x = fmax((double)start - (double)origin, 0) / presenter->one;
    series_add_point(series, point);
    point.x = ((double)end - (double)origin) / presenter->one;
    series_add_point(series, point);
}

/* A series has no frame where it had no event. */
static void draw_rate(const struct presenter *presenter, struct series *line,
                      const struct result_series *series, double factor)
{
    int64_t drawn = presenter->results->start;
    vector_for_each (stretch, &series->stretches) {
        if (stretch->start > drawn)
            add_step(presenter, line, drawn, stretch->start, (struct point){0});
        double time = (double)stretch->end - (double)max(stretch->start, drawn);
        add_step(presenter, line, stretch->start, stretch->end,
                 (struct point){.y = factor *
                                     rate_of(presenter, (double)stretch->moments.weight, time)});
        drawn = stretch->end;
    }
    if (presenter->results->end > drawn)
        add_step(presenter, line, drawn, presenter->results->end, (struct point){0});
}

void chart_taps(const struct presenter *presenter, const shown_list *taps)
{
    bool has_seconds = time_unit(presenter) == UNIT_NANOSECONDS;
    size_t count = chart_limit(presenter->document, taps->count, USUAL_LINES);
    const char *what = count == taps->count
                           ? "Taps' events"
                           : arena_format(&presenter->document->arena,
                                          "The first %zu of %zu taps' events", count, taps->count);
    struct chart *chart = start_chart(presenter, CHART_FRAMES, what,
                                      (struct axis){.title = has_seconds ? "Per second" : "Rate"});
    for (size_t i = 0; chart && i < count; i++)
        draw_rate(presenter, chart_series(chart, MARK_CURVE, taps->items[i].name),
                  taps->items[i].series, 1);
}

static void draw_measure(const struct presenter *presenter, struct chart *chart,
                         const struct result_series *series)
{
    struct series *band = chart_series(chart, MARK_BAND, "min to max");
    struct series *mean = chart_series(chart, MARK_CURVE, "mean");
    vector_for_each (stretch, &series->stretches) {
        const struct moments *moments = &stretch->moments;
        struct point point = {.y = moments_mean(moments) / series->one,
                              .low = (double)moments->lowest / series->one,
                              .high = (double)moments->highest / series->one};
        add_step(presenter, band, stretch->start, stretch->end, point);
        add_step(presenter, mean, stretch->start, stretch->end, point);
    }
}

void chart_measures(const struct presenter *presenter, const shown_list *measures)
{
    for (size_t i = 0; i < chart_limit(presenter->document, measures->count, USUAL_MEASURES); i++) {
        const struct shown *shown = &measures->items[i];
        struct chart *chart =
            start_chart(presenter, CHART_FRAMES, shown->name,
                        (struct axis){.unit = shown->is_time ? time_unit(presenter) : UNIT_NUMBER});
        if (chart)
            draw_measure(presenter, chart, shown->series);
    }
}

static double miss_cost(struct result *object)
{
    double cost = 0;
    for (unsigned level = 0; level < EVENT_LEVELS; level++)
        cost += usual_miss_weight(level) * (double)result_part(object, level)->total.moments.weight;
    return cost;
}

static int costliest_first(const void *left, const void *right)
{
    const struct shown *a = left, *b = right;
    return compare_values(miss_cost(b->result), miss_cost(a->result)) ?: strcmp(a->name, b->name);
}

static void chart_level_misses(const struct presenter *presenter, const shown_list *objects,
                               unsigned level)
{
    const char *what = arena_format(&presenter->document->arena, "%s misses", level_name(level));
    struct chart *chart =
        start_chart(presenter, CHART_TIME, what, (struct axis){.title = "Per 1000 instr."});
    for (size_t i = 0; chart && i < objects->count; i++) {
        struct series *line = chart_series(chart, MARK_CURVE, objects->items[i].name);
        struct result_series *misses = result_part(objects->items[i].result, level);
        series_align(misses);
        if (misses->total.moments.weight)
            draw_rate(presenter, line, misses, MISS_RATE_INSTRUCTIONS);
    }
}

/* The same objects at each level, so that each keeps its colour. */
void chart_misses(const struct presenter *presenter, const shown_list *objects)
{
    const struct document *document = presenter->document;
    AUTO_FREE shown_list drawn = {0};
    vector_for_each (object, objects)
        vector_push(&drawn, *object);
    vector_sort(&drawn, costliest_first);
    drawn.count = chart_limit(document, drawn.count, USUAL_LINES);
    while (!document->view.top && drawn.count &&
           miss_cost(vector_last(&drawn)->result) <
               miss_cost(drawn.items->result) / INVISIBLE_RATIO)
        drawn.count--;
    for (unsigned level = 0; level < EVENT_LEVELS; level++) {
        if (chart_level(document, level) == level)
            chart_level_misses(presenter, &drawn, level);
    }
}
