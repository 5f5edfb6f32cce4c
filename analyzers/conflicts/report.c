#include <inttypes.h>
#include <math.h>

#include "analyzers/conflicts/conflicts.h"
#include "objgrind/base/quantity.h"
#include "objgrind/profile/cache_sets.h"
#include "objgrind/profile/sampling.h"

enum {
    USUAL_LOOPS = 8,
    USUAL_OBJECTS = 3,
    USUAL_EVICTIONS = 4,
    NEGLIGIBLE_RATIO = 100,
    MINOR_RATIO = 20,
};

struct ranked_loop {
    uint32_t region;
    unsigned levels; /* At which it conflicts */
    uint64_t score;
    const struct costs *costs;
};

struct report {
    struct conflicts conflicts;
    struct document *document;
    struct region_breakdown breakdown;
    struct table *loops, *evictions;  /* For programs */
    struct table *uses;               /* For programs: each loop and object */
    struct table *shown, *shown_uses; /* For people */
};

/* One loop, with all that is said of it. */
struct loop_view {
    const struct ranked_loop *loop;
    struct site_text site;
    const char *function;
    struct miss_pattern pattern;
    eviction_list evictions;
};

static int worst_loop_first(const void *left, const void *right)
{
    const struct ranked_loop *a = left, *b = right;
    return compare_values(!a->levels, !b->levels)
               ?: compare_values(b->score, a->score) ?: compare_values(a->region, b->region);
}

static int worst_object_first(const void *left, const void *right)
{
    const struct object_costs *a = left, *b = right;
    return compare_values(costs_data_misses(&b->costs, 0), costs_data_misses(&a->costs, 0))
               ?: compare_values(a->object, b->object);
}

static int commonest_first(const void *left, const void *right)
{
    const struct eviction *a = left, *b = right;
    return compare_values(b->misses, a->misses)
               ?: compare_values(a->level, b->level)
                      ?: compare_values(key_pair(a->victim, a->by), key_pair(b->victim, b->by));
}

static const char *object_name(const struct profile *profile, uint32_t object)
{
    return object == NO_INDEX ? "(code)" : profile->objects.items[object].name;
}

void add_counts_cell(struct table *table, const double *counts, size_t count, bool measured)
{
    AUTO_FREE struct cell *cells = xcalloc(count + 1, sizeof(*cells));
    for (size_t i = 0; measured && i < count; i++)
        cells[i] = cell_count(llround(counts[i]));
    table_row(table, measured ? cell_list(cells, count) : cell_none());
}

static void add_pattern_columns(struct table *table)
{
    static const char *const keys[] = {"events", "contribution", "line_use", "distances", "sets"};
    for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
        table_add_column(table, NULL, keys[i]);
}

static void add_pattern_cells(struct table *table, const struct conflicts *conflicts,
                              const struct costs *costs, const struct miss_pattern *pattern)
{
    table_row(table, cell_events(costs, conflicts->profile->events & ~fetch_events()),
              cell_real(contribution_factor(pattern), 2),
              cell_percent(pattern->line_use.used, pattern->line_use.fetched));
    add_counts_cell(table, pattern->distances, DISTANCE_BARS, pattern->misses > 0);
    add_counts_cell(table, pattern->sets, conflicts->sets, pattern->misses > 0);
}

static void add_shown_columns(struct table *table)
{
    static const char *const headings[] = {"L1 misses", "L1 conf", "L2 conf",
                                           "LL conf",   "CF",      "Line use"};
    for (size_t i = 0; i < ARRAY_SIZE(headings); i++)
        table_add_column(table, headings[i], NULL);
}

static void add_shown_cells(struct table *table, const struct costs *costs,
                            const struct miss_pattern *pattern)
{
    table_row(table, cell_count(costs_data_misses(costs, 0)));
    for (unsigned level = 0; level < EVENT_LEVELS; level++)
        table_row(table, cell_percent((double)costs->of[event_at_level(EVENT_D1CONF, level)],
                                      (double)costs_data_misses(costs, level)));
    table_row(table, cell_real(contribution_factor(pattern), 1),
              cell_percent(pattern->line_use.used, pattern->line_use.fetched));
}

static void add_tables(struct report *report)
{
    struct document *document = report->document;
    report->loops =
        document_table(document, "loops", {NULL, "site"}, {NULL, "function"}, {NULL, "conflict"},
                       {NULL, "levels"}, {NULL, "ccprof_conflict"}, {NULL, "ccprof_probability"});
    add_pattern_columns(report->loops);
    report->evictions = table_nest(report->loops, "evictions", {NULL, "victim"}, {NULL, "by"},
                                   {NULL, "level"}, {NULL, "count"});
    report->uses = document_table(document, "uses", {NULL, "site"}, {NULL, "function"},
                                  {NULL, "object"}, {NULL, "stride"});
    add_pattern_columns(report->uses);

    report->shown = document_table(document, NULL, {"Loop, objects", NULL});
    table_add_spare_column(report->shown, "Function");
    table_add_column(report->shown, "Conflict", NULL);
    table_add_column(report->shown, "Stride", NULL);
    add_shown_columns(report->shown);
    report->shown_uses = table_nest(report->shown, NULL, {"Object", NULL}, {"Stride", NULL});
    add_shown_columns(report->shown_uses);
}

static uint64_t stride_of(const struct report *report, uint32_t use)
{
    return use == NO_INDEX ? 0 : report->conflicts.profile->uses.items[use].stride;
}

/* How many of the selected loop's objects are worth a line. */
static size_t objects_to_list(const struct report *report)
{
    const struct object_costs *objects = report->breakdown.objects.items;
    size_t count = document_limit(report->document, report->breakdown.objects.count, USUAL_OBJECTS);
    uint64_t least = 1;
    if (count && document_is_for_people(report->document))
        least += costs_data_misses(&objects[0].costs, 0) / NEGLIGIBLE_RATIO;
    while (count && costs_data_misses(&objects[count - 1].costs, 0) < least)
        count--;
    return count;
}

static void add_uses(struct report *report, const struct loop_view *view)
{
    const struct conflicts *conflicts = &report->conflicts;
    for (size_t i = 0, count = objects_to_list(report); i < count; i++) {
        const struct object_costs *used = &report->breakdown.objects.items[i];
        uint32_t use = use_index_find(&conflicts->uses, view->loop->region, used->object);
        CLEANUP(miss_pattern_deinit) struct miss_pattern pattern = miss_pattern_new(conflicts);
        miss_pattern_add(&pattern, conflicts, use);
        struct cell name = cell_text(object_name(conflicts->profile, used->object));
        uint64_t bytes = stride_of(report, use);
        struct cell stride = bytes ? cell_integer((int64_t)bytes) : cell_none();
        table_row(report->uses, cell_text(view->site.text), cell_text(view->function), name,
                  stride);
        add_pattern_cells(report->uses, conflicts, &used->costs, &pattern);
        table_row(report->shown_uses, name, stride);
        add_shown_cells(report->shown_uses, &used->costs, &pattern);
    }
}

static bool ccprof_verdict(const struct report *report, const struct loop_view *view)
{
    return costs_matter(&report->conflicts, view->loop->costs, 0) &&
           ccprof_probability(report->conflicts.profile, contribution_factor(&view->pattern)) > 0.5;
}

static void add_loop(struct report *report, const struct loop_view *view)
{
    const struct profile *profile = report->conflicts.profile;
    struct cell levels[EVENT_LEVELS];
    size_t level_count = 0;
    for (unsigned level = 0; level < EVENT_LEVELS; level++) {
        if (view->loop->levels >> level & 1)
            levels[level_count++] = cell_text(level_name(level));
    }
    table_row(report->loops, cell_text(view->site.text), cell_text(view->function),
              cell_flag(level_count), cell_list(levels, level_count),
              view->pattern.misses ? cell_flag(ccprof_verdict(report, view)) : cell_none(),
              cell_real(ccprof_probability(profile, contribution_factor(&view->pattern)), 3));
    add_pattern_cells(report->loops, &report->conflicts, view->loop->costs, &view->pattern);
    for (size_t i = 0; i < document_limit(report->document, view->evictions.count, 0); i++) {
        const struct eviction *eviction = &view->evictions.items[i];
        table_row(report->evictions, cell_text(object_name(profile, eviction->victim)),
                  cell_text(object_name(profile, eviction->by)),
                  cell_text(level_name(eviction->level)), cell_count(eviction->misses));
    }
    bool is_loop = region_loop(profile, view->loop->region);
    table_row(report->shown, cell_text(is_loop ? view->site.text : view->function),
              cell_text(is_loop ? view->function : NULL),
              level_count ? cell_list(levels, level_count) : cell_text("no"), cell_none());
    add_shown_cells(report->shown, view->loop->costs, &view->pattern);
    add_uses(report, view);
}

static void explain_strides(struct report *report, const struct loop_view *view, unsigned level)
{
    const struct profile *profile = report->conflicts.profile;
    const struct profile_cache *cache = profile_data_cache(profile, level);
    for (size_t i = 0, count = objects_to_list(report); cache && i < count; i++) {
        uint32_t object = report->breakdown.objects.items[i].object;
        uint64_t stride =
            stride_of(report, use_index_find(&report->conflicts.uses, view->loop->region, object));
        if (stride && sets_reached(cache, stride) < cache_sets(cache))
            document_detail(report->document,
                            "%s has a stride of %" PRIu64 " bytes, which reaches %" PRIu64
                            " of %s's %" PRIu64 " sets.",
                            object_name(profile, object), stride, sets_reached(cache, stride),
                            level_name(level), cache_sets(cache));
    }
}

static void explain_evictions(struct report *report, const struct loop_view *view, unsigned level)
{
    const struct profile *profile = report->conflicts.profile;
    uint64_t least = view->loop->costs->of[event_at_level(EVENT_D1CONF, level)] / NEGLIGIBLE_RATIO;
    size_t count = 0, limit = document_limit(report->document, SIZE_MAX, USUAL_EVICTIONS);
    vector_for_each (eviction, &view->evictions) {
        if (eviction->level == level && eviction->misses >= least && count++ < limit)
            document_detail(report->document, "%s is evicted from %s by %s: %s misses.",
                            object_name(profile, eviction->victim), level_name(level),
                            eviction->by == eviction->victim ? "itself"
                                                             : object_name(profile, eviction->by),
                            format_count(eviction->misses).text);
    }
    if (count > limit)
        document_detail(report->document, "%zu more pairs are in the JSON.", count - limit);
}

static void explain_loop(struct report *report, const struct loop_view *view)
{
    const struct costs *costs = view->loop->costs;
    document_finding(report->document, "%s in %s", view->site.text, view->function);
    for (unsigned level = 0; level < EVENT_LEVELS; level++) {
        if (!(view->loop->levels >> level & 1))
            continue;
        document_detail(report->document, "%s of its %s %s misses are conflicts.",
                        format_count(costs->of[event_at_level(EVENT_D1CONF, level)]).text,
                        format_count(costs_data_misses(costs, level)).text, level_name(level));
        explain_strides(report, view, level);
        explain_evictions(report, view, level);
    }
    if (!view->pattern.misses)
        document_detail(report->document, "No burst saw it. Record with --detail=yes for more.");
    else
        document_detail(report->document,
                        "90%% of its L1 misses%s fall in %u of the %u sets. CCProf's test says %s.",
                        report->conflicts.profile->has_full_detail ? "" : " in bursts",
                        busy_sets(&report->conflicts, &view->pattern), report->conflicts.sets,
                        ccprof_verdict(report, view) ? "conflict" : "no conflict");
}

static void report_loop(struct report *report, const struct ranked_loop *loop)
{
    const struct conflicts *conflicts = &report->conflicts;
    struct loop_view view = {loop,
                             region_site(conflicts->profile, loop->region),
                             region_owner(conflicts->profile, loop->region),
                             miss_pattern_new(conflicts),
                             {0}};
    region_breakdown_select(&report->breakdown, loop->region);
    vector_sort(&report->breakdown.objects, worst_object_first);
    vector_for_each (used, &report->breakdown.objects) {
        uint32_t use = use_index_find(&conflicts->uses, loop->region, used->object);
        miss_pattern_add(&view.pattern, conflicts, use);
        evictions_add(&view.evictions, conflicts, use);
    }
    vector_sort(&view.evictions, commonest_first);
    add_loop(report, &view);
    if (loop->levels)
        explain_loop(report, &view);
    if (loop->levels || report->document->view.plot.kind)
        add_pattern_charts(report->document, conflicts, loop->region, &view.pattern);
    miss_pattern_deinit(&view.pattern);
    vector_free(&view.evictions);
}

static void add_objects(struct report *report)
{
    const struct profile *profile = report->conflicts.profile;
    AUTO_FREE struct costs *costs = profile_costs_by_object(profile);
    AUTO_VECTOR(struct object_costs, objects);
    for (uint32_t object = 0; object < profile->objects.count; object++) {
        if (costs_data_misses(&costs[object], 0))
            vector_push(&objects, {object, costs[object]});
    }
    vector_sort(&objects, worst_object_first);
    CLEANUP(grouping_deinit) struct grouping uses;
    grouping_by_member(&uses, &profile->uses, object, profile->objects.count);
    struct table *table = document_table(report->document, "objects", {NULL, "name"});
    add_pattern_columns(table);
    for (size_t i = 0; i < document_limit(report->document, objects.count, 0); i++) {
        CLEANUP(miss_pattern_deinit)
        struct miss_pattern pattern = miss_pattern_new(&report->conflicts);
        grouping_for_each (use, &uses, objects.items[i].object)
            miss_pattern_add(&pattern, &report->conflicts, *use);
        table_row(table, cell_text(object_name(profile, objects.items[i].object)));
        add_pattern_cells(table, &report->conflicts, &objects.items[i].costs, &pattern);
    }
}

static void add_notes(struct document *document, const struct profile *profile, size_t conflicting)
{
    document_paragraph(document, "%s%s%s",
                       "Conf is the share of a level's misses that a fully associative cache "
                       "would have hit. CF is the percentage of L1 misses that closely follow "
                       "another in their set.",
                       profile->has_full_detail
                           ? ""
                           : " Misses and their classes are exact. The rest is estimated from "
                             "bursts; record with --detail=yes to have it exact.",
                       conflicting ? " `objgrind advise` simulates cures." : "");
}

static void report_loops(struct report *report)
{
    const struct profile *profile = report->conflicts.profile;
    struct document *document = report->document;
    AUTO_FREE struct costs *costs = profile_costs_by_region(profile);
    AUTO_VECTOR(struct ranked_loop, loops);
    size_t conflicting = 0;
    uint64_t least = 1;
    if (document->view.format == FORMAT_TEXT && !document->view.top)
        least += profile_miss_score(profile, &report->conflicts.totals) / MINOR_RATIO;
    for (uint32_t region = 0; region < profile_region_count(profile); region++) {
        struct ranked_loop loop = {region, conflict_levels(&report->conflicts, &costs[region]),
                                   profile_miss_score(profile, &costs[region]), &costs[region]};
        conflicting += loop.levels != 0;
        if (loop.levels || (loop.score >= least && costs_data_misses(loop.costs, 0)))
            vector_push(&loops, loop);
    }
    vector_sort(&loops, worst_loop_first);
    if (conflicting)
        document_paragraph(document, "%zu %s conflict misses.", conflicting,
                           conflicting == 1 ? "loop suffers" : "loops suffer");
    else
        document_paragraph(document, "No loop suffers enough conflict misses to matter.");
    add_tables(report);
    for (size_t i = 0; i < document_limit(document, loops.count, max(USUAL_LOOPS, conflicting));
         i++)
        report_loop(report, &loops.items[i]);
    add_notes(document, profile, conflicting);
}

struct error *conflicts_report(const struct profile *profile, struct document *document)
{
    if (profile_is_sampled(profile))
        return sampled_conflicts_report(profile, document);
    if (!event_set_has(profile->events, EVENT_D1CONF))
        return error_new("this profile has no miss classes; record one with `objgrind run`");
    struct report report = {.document = document};
    conflicts_init(&report.conflicts, profile);
    region_breakdown_init(&report.breakdown, profile);
    document->title = "Conflict misses";
    document_value(document, "estimated", cell_flag(!profile->has_full_detail));
    report_loops(&report);
    if (!document_is_for_people(document))
        add_objects(&report);
    region_breakdown_deinit(&report.breakdown);
    conflicts_deinit(&report.conflicts);
    return NULL;
}
