#include "analyzers/summary/charts.h"

#include "analyzers/report/chart.h"
#include "objgrind/profile/sampling.h"

enum {
    USUAL_BARS = 12,
    USUAL_COLUMNS = 10,
    USUAL_ROWS = 12,
    INVISIBLE_RATIO = 500, /* To the largest */
};

/* What is drawn: the data misses at one level, or samples. */
struct measure {
    const struct profile *profile;
    unsigned level;
    const char *name;
};

static struct measure choose_measure(struct document *document, const struct summary *summary)
{
    const struct profile *profile = summary->profile;
    const struct costs *worst =
        summary->objects.count ? summary->objects.items->costs : &summary->totals;
    unsigned level = chart_level(document, main_miss_cause(profile, worst).level);
    return (struct measure){profile, level,
                            profile_is_sampled(profile)
                                ? "Samples"
                                : arena_format(&document->arena, "%s misses", level_name(level))};
}

static uint64_t amount_of(const struct measure *measure, const struct costs *costs)
{
    return profile_is_sampled(measure->profile) ? costs->of[EVENT_SAMPLES]
                                                : costs_data_misses(costs, measure->level);
}

/* Those of `all` to draw, with their amounts as their scores. */
static ranking largest_of(const struct document *document, const struct measure *measure,
                          const ranking *all, size_t usual)
{
    ranking items = {0};
    vector_for_each (item, all)
        vector_push(&items, {item->index, amount_of(measure, item->costs), .costs = item->costs});
    ranking_sort(&items);
    items.count = chart_limit(document, ranking_count_missing(&items), usual);
    while (!document->view.top && items.count &&
           vector_last(&items)->score < items.items[0].score / INVISIBLE_RATIO)
        items.count--;
    return items;
}

static void add_bar(struct chart *chart, const struct measure *measure, const char *name,
                    const struct costs *costs)
{
    double row = chart_add_name(chart, &chart->y, "%s", name), end = 0;
    if (!event_set_has(measure->profile->events, EVENT_D1CONF)) {
        series_add(chart_series(chart, MARK_BARS, NULL), .y = row,
                   .high = (double)amount_of(measure, costs));
        return;
    }
    for (unsigned i = 0; i < CLASS_COUNT; i++) {
        struct series *series = chart_series(chart, MARK_BARS, miss_class_name(i));
        double misses = (double)costs->of[event_at_level(FIRST_CLASS + i, measure->level)];
        if (misses)
            series_add(series, .y = row, .low = end, .high = end + misses);
        end += misses;
    }
}

void add_objects_chart(struct document *document, const struct summary *summary)
{
    if (!document_wants_chart(document, CHART_OBJECTS))
        return;
    struct measure measure = choose_measure(document, summary);
    struct chart *chart = document_chart(document, CHART_OBJECTS, 1, "%s by object", measure.name);
    chart->x.title = measure.name;
    AUTO_FREE ranking drawn = largest_of(document, &measure, &summary->objects, USUAL_BARS);
    AUTO_FREE bool *is_drawn = xcalloc(summary->profile->objects.count + 1, sizeof(*is_drawn));
    vector_for_each (object, &drawn) {
        add_bar(chart, &measure, summary->profile->objects.items[object->index].name,
                object->costs);
        is_drawn[object->index] = true;
    }
    struct costs rest = {0};
    size_t others = 0;
    vector_for_each (object, &summary->objects) {
        if (!is_drawn[object->index] && amount_of(&measure, object->costs)) {
            costs_add(&rest, object->costs);
            others++;
        }
    }
    if (others)
        add_bar(chart, &measure, arena_format(&document->arena, "(%zu more)", others), &rest);
}

/* Chosen by their misses in these regions alone: the run's worst objects may miss elsewhere. */
static ranking objects_of_regions(const struct document *document, const struct measure *measure,
                                  struct region_view *view, const ranking *regions,
                                  struct costs *sums)
{
    AUTO_FREE ranking all = {0};
    vector_for_each (region, regions) {
        const ranking *used = region_view_objects(view, region->index);
        vector_for_each (object, used) {
            if (!amount_of(measure, &sums[object->index]) && amount_of(measure, object->costs))
                vector_push(&all, {.index = object->index, .costs = &sums[object->index]});
            costs_add(&sums[object->index], object->costs);
        }
    }
    return largest_of(document, measure, &all, USUAL_COLUMNS);
}

void add_heat_map(struct document *document, const struct summary *summary)
{
    if (!document_wants_chart(document, CHART_HEATMAP))
        return;
    const struct profile *profile = summary->profile;
    struct measure measure = choose_measure(document, summary);
    struct chart *chart =
        document_chart(document, CHART_HEATMAP, 1, "%s by loop and object", measure.name);
    chart->shade = (struct axis){.title = measure.name};
    struct series *cells = chart_series(chart, MARK_CELLS, NULL);
    AUTO_FREE ranking regions = largest_of(document, &measure, &summary->regions, USUAL_ROWS);
    AUTO_FREE struct costs *sums = xcalloc(profile->objects.count + 1, sizeof(*sums));
    CLEANUP(region_view_deinit) struct region_view view = summary_view(summary);
    AUTO_FREE ranking objects = objects_of_regions(document, &measure, &view, &regions, sums);
    CLEANUP(index_map_deinit) struct index_map columns = {0};
    vector_for_each (object, &objects)
        index_map_put(
            &columns, object->index,
            chart_add_name(chart, &chart->x, "%s", profile->objects.items[object->index].name));
    vector_for_each (region, &regions) {
        double row = chart_add_name(chart, &chart->y, "%s",
                                    region_title(&document->arena, profile, region->index));
        const ranking *used = region_view_objects(&view, region->index);
        vector_for_each (object, used) {
            uint32_t column = index_map_get(&columns, object->index);
            double amount = (double)amount_of(&measure, object->costs);
            if (column != NO_INDEX && amount)
                series_add(cells, .x = column, .y = row, .value = amount);
        }
    }
}
