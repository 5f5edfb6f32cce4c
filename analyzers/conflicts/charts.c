/* How one loop's L1 misses fell over the sets, and in time. */
#include <math.h>

#include "analyzers/conflicts/conflicts.h"
#include "analyzers/report/chart.h"
#include "objgrind/profile/sampling.h"

enum {
    USUAL_LOOPS = 3,
    SHORT_FRACTION = 8, /* Of the sets */
};

static struct chart *start_chart(struct document *document, enum chart_kind kind, const char *what,
                                 const struct profile *profile, uint32_t region)
{
    struct chart *chart =
        document_chart(document, kind, chart_limit(document, SIZE_MAX, USUAL_LOOPS), "%s: %s", what,
                       region_title(&document->arena, profile, region));
    if (chart)
        chart->y.title = profile_is_sampled(profile) ? "Samples"
                         : profile->has_full_detail  ? "L1 misses"
                                                     : "L1 misses (est.)";
    return chart;
}

static void draw_sets(struct chart *chart, uint32_t sets, const struct miss_pattern *pattern)
{
    chart->x.title = "Set of L1";
    struct series *columns = chart_series(chart, MARK_COLUMNS, NULL);
    for (uint32_t set = 0; set < sets; set++)
        series_add(columns, .x = set, .y = round(pattern->sets[set]));
}

static void draw_distances(struct chart *chart, uint32_t sets, const struct miss_pattern *pattern)
{
    chart->x.title = "Misses in other sets between two in the same set";
    struct series *longer = chart_series(chart, MARK_COLUMNS, "longer");
    struct series *shorter = chart_series(
        chart, MARK_COLUMNS,
        arena_format(&chart->document->arena, "under %u", max(sets / SHORT_FRACTION, 1)));
    unsigned bars = DISTANCE_BARS;
    while (1U << (bars - 1) > 4 * sets && round(pattern->distances[bars - 1]) == 0)
        bars--;
    for (unsigned bar = 0; bar < bars; bar++) {
        unsigned low = 1U << bar >> 1, high = (1U << bar) - 1;
        if (low == high || bar == DISTANCE_BARS - 1)
            chart_add_name(chart, &chart->x, low == high ? "%u" : "%u+", low);
        else
            chart_add_name(chart, &chart->x, "%u-%u", low, high);
        series_add(high < max(sets / SHORT_FRACTION, 1) ? shorter : longer, .x = bar,
                   .y = round(pattern->distances[bar]));
    }
}

void add_pattern_charts(struct document *document, const struct conflicts *conflicts,
                        uint32_t region, const struct miss_pattern *pattern)
{
    if (!pattern->misses)
        return;
    const struct profile *profile = conflicts->profile;
    struct chart *chart = start_chart(document, CHART_SETS, "Set pressure", profile, region);
    if (chart)
        draw_sets(chart, conflicts->sets, pattern);
    chart = start_chart(document, CHART_DISTANCES, "Re-conflict distances", profile, region);
    if (chart)
        draw_distances(chart, conflicts->sets, pattern);
}
