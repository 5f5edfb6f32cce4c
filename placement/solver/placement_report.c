#include "placement/solver/placement_report.h"

#include <inttypes.h>

#include "analyzers/report/chart.h"
#include "objgrind/base/quantity.h"

enum {
    USUAL_OBJECTS = 20,
    INVISIBLE_RATIO = 1000, /* Of a bar to the longest */
};

/* The smallest size that gives this much of a sweep's gain is called enough. */
#define ENOUGH_GAIN 0.9
#define MIGRATING "migrating"

struct report {
    struct document *document;
    const struct problem *problem;
    uint64_t baseline;
};

static const char *default_name(const struct report *report)
{
    return report->problem->memories.list[report->problem->memories.default_memory].name;
}

static struct cell cell_change(const struct report *report, int64_t cycles)
{
    const char *sign = cycles < 0 ? "-" : cycles ? "+" : "";
    struct arena *arena = &report->document->arena;
    const char *change = arena_format(arena, "%s%s", sign, format_count(llabs(cycles)).text);
    return cell_text(arena_format(arena, "%6s", change));
}

/* A run takes a cycle for each instruction, and its stalls. */
static double share_of_run(const struct report *report, int64_t cycles)
{
    double run = (double)report->baseline + report->problem->workload.instructions;
    return run ? cycles / run : 0;
}

static struct cell cell_share_of_run(const struct report *report, int64_t cycles)
{
    return cell_real(round(1000 * share_of_run(report, cycles)) / 10 + 0.0, 1);
}

static const char *share_heading(const struct report *report)
{
    return report->problem->workload.instructions ? "% of run" : "% of stalls";
}

/* What no plan can beat, however it migrates. */
static uint64_t cycles_if_all_fitted(const struct problem *problem)
{
    uint64_t sum = 0;
    vector_for_each (object, &problem->workload.objects) {
        vector_for_each (heat, &object->heat) {
            uint64_t least = UINT64_MAX;
            for (unsigned i = 0; i < problem->memories.count; i++)
                least = min(least, heat_cycles(heat, &problem->memories.list[i]));
            sum += least;
        }
    }
    return sum;
}

static const char *quality_text(const struct report *report, const struct outcome *outcome)
{
    struct arena *arena = &report->document->arena;
    uint64_t cycles = outcome_plan(outcome)->stall_cycles;
    if (outcome->migrating.memory_of)
        return arena_format(arena, "of which %s copy pages between phases",
                            format_count(outcome->migrating.copy_cycles).text);
    if (cycles > outcome->lower_bound)
        return arena_format(arena, "and no plan saves more than %.2g%% of them",
                            100.0 * (cycles - outcome->lower_bound) / cycles);
    return "which is proved optimal";
}

static void add_verdict(const struct report *report, const struct outcome *outcome)
{
    bool migrates = outcome->migrating.memory_of;
    uint64_t cycles = outcome_plan(outcome)->stall_cycles;
    uint64_t bound = migrates ? cycles_if_all_fitted(report->problem) : outcome->lower_bound;
    const char *method = migrates ? MIGRATING : method_names[outcome->method];
    document_paragraph(report->document,
                       "The %s plan stalls for %s cycles, %s. With everything in %s: %s.", method,
                       format_count(cycles).text, quality_text(report, outcome),
                       default_name(report), format_count(report->baseline).text);
    document_value(report->document, "method", cell_text(method));
    document_value(report->document, "stall_cycles", cell_count(cycles));
    document_value(report->document, "lower_bound", cell_count(bound));
    document_value(report->document, "copy_cycles", cell_count(outcome->migrating.copy_cycles));
    document_value(report->document, "optimal", cell_flag(cycles == bound));
    document_value(report->document, "default_memory", cell_text(default_name(report)));
    document_value(report->document, "default_stall_cycles", cell_count(report->baseline));
}

static int most_misses_first(const void *a, const void *b)
{
    const struct workload_object *left = *(void *const *)a, *right = *(void *const *)b;
    return compare_values(right->load_misses, left->load_misses) ?: compare_values(left, right);
}

/* Each memory has one colour, whichever objects it gets. */
static struct chart *start_objects_chart(const struct report *report)
{
    struct chart *chart =
        document_chart(report->document, CHART_PLACEMENT, SIZE_MAX, "Where each object goes");
    if (!chart)
        return NULL;
    chart->x.title = "Last-level load misses";
    for (unsigned i = 0; i < report->problem->memories.count; i++)
        chart_series(chart, MARK_BARS, report->problem->memories.list[i].name);
    return chart;
}

/* `chart` may be NULL. */
static void add_bar(struct chart *chart, const char *series, const char *name, uint64_t length)
{
    if (chart)
        series_add(chart_series(chart, MARK_BARS, series),
                   .y = chart_add_name(chart, &chart->y, "%s", name), .high = (double)length);
}

static void add_objects(const struct report *report, const struct placement *placement)
{
    const struct workload *workload = &report->problem->workload;
    AUTO_VECTOR(const struct workload_object *, order);
    vector_for_each (object, &workload->objects)
        vector_push(&order, object);
    vector_sort(&order, most_misses_first);
    struct chart *chart = start_objects_chart(report);
    struct table *table =
        document_table(report->document, "objects", {"Object", "name"}, {"Memory", "memory"},
                       {"Size", "bytes"}, {"Load misses", "load_misses"},
                       {workload->has_write_backs ? "Write-backs" : "Store misses",
                        workload->has_write_backs ? "write_backs" : "store_misses"},
                       {"Stall cycles", "stall_cycles"}, {"Note", NULL});
    size_t shown = document_limit(report->document, order.count, USUAL_OBJECTS);
    for (size_t i = 0; i < shown; i++) {
        const struct workload_object *object = order.items[i];
        const struct memories *memories = &report->problem->memories;
        unsigned memory = placement->memory_of[object - workload->objects.items];
        const char *where =
            object_memories_text(&report->document->arena, object, memories, memory);
        const char *note = object->pin == NO_INDEX ? NULL : "pinned";
        table_row(table, cell_text(object->name), cell_text(where), cell_size(object->bytes),
                  cell_count(object->load_misses), cell_count(object->stores),
                  cell_count(object->planned_cycles),
                  cell_text(object_is_movable(object) ? note : "not movable"));
        if (chart && i < chart_limit(report->document, shown, USUAL_OBJECTS) &&
            object->load_misses > order.items[0]->load_misses / INVISIBLE_RATIO)
            add_bar(chart, where,
                    arena_format(&report->document->arena, "%s (%s)", object->name,
                                 format_size(object->bytes).text),
                    object->load_misses);
    }
    if (shown < order.count)
        document_paragraph(report->document, "%zu more objects miss less; --top=%zu lists all.",
                           order.count - shown, order.count);
}

static void add_stay(const struct report *report, struct table *table,
                     const struct workload_object *object, const struct stay *stay)
{
    const struct workload *workload = &report->problem->workload;
    bool is_last = stay == vector_last(&object->stays) || stay[1].phase != stay->phase;
    uint64_t end = is_last ? object->bytes / max(workload->ranks, 1) : stay[1].offset;
    bool moves = vector_last(&object->stays)->phase != START_PHASE;
    table_row(table, cell_text(object->name),
              cell_text(moves ? workload->phases.items[stay->phase].name : NULL),
              cell_size(stay->offset), cell_size(end - stay->offset),
              cell_text(report->problem->memories.list[stay->memory].name));
}

static void add_ranges(const struct report *report)
{
    size_t count = 0;
    vector_for_each (object, &report->problem->workload.objects)
        count += object->stays.count;
    struct table *table =
        document_table(report->document, "ranges", {"Object", "name"}, {"Phase", "phase"},
                       {"From", "offset"}, {"Size", "bytes"}, {"Memory", "memory"});
    size_t shown = document_limit(report->document, count, USUAL_OBJECTS);
    vector_for_each (object, &report->problem->workload.objects) {
        for (size_t i = 0; i < object->stays.count && table->row_count < shown; i++)
            add_stay(report, table, object, &object->stays.items[i]);
    }
    if (shown < count)
        document_paragraph(report->document, "--top=%zu lists all the ranges.", count);
}

static void add_memories(const struct report *report, const struct placement *placement)
{
    const struct memories *memories = &report->problem->memories;
    struct table *table = document_table(
        report->document, "memories", {"Memory", "name"}, {"Size", "bytes"},
        {"Latency", "load_latency"}, {NULL, "store_latency"}, {NULL, "node"},
        {"Objects", "objects"}, {"Used", "used_bytes"}, {"Fill", "fill"}, {NULL, "stall_cycles"},
        {NULL, "change"}, {"Cycles", NULL}, {share_heading(report), NULL});
    for (unsigned i = 0; i < memories->count; i++) {
        const struct memory *memory = &memories->list[i];
        const struct memory_use *use = &placement->uses[i];
        table_row(table, cell_text(memory->name), cell_size(memory->bytes),
                  cell_integer(memory->load_latency), cell_integer(memory->store_latency),
                  cell_text(memory->nodes), cell_integer(use->objects),
                  cell_size(use->peak_pages * memories->page),
                  cell_percent(use->peak_pages, memory_pages(memories, i)),
                  cell_count(use->stall_cycles), cell_integer(use->change),
                  cell_change(report, use->change), cell_share_of_run(report, use->change));
    }
}

static struct chart *start_methods_chart(const struct report *report)
{
    struct document *document = report->document;
    struct chart *chart =
        document_chart(document, CHART_PLACEMENT, SIZE_MAX, "Stalls under each method");
    if (!chart)
        return NULL;
    chart->x.title = "Stall cycles";
    chart->is_grey = true;
    add_bar(chart, NULL, arena_format(&document->arena, "all in %s", default_name(report)),
            report->baseline);
    return chart;
}

static void add_methods(const struct report *report, const struct outcome *outcome)
{
    struct chart *chart = start_methods_chart(report);
    struct table *table =
        document_table(report->document, "methods", {"Method", "name"},
                       {"Stall cycles", "stall_cycles"}, {NULL, "change_of_run"}, {"Cycles", NULL},
                       {share_heading(report), NULL}, {NULL, "finished"}, {"Note", NULL});
    for (unsigned method = 0; method <= METHOD_COUNT; method++) {
        const struct placement *placement =
            method < METHOD_COUNT ? &outcome->by_method[method] : &outcome->migrating;
        const char *name = method_names[method] ?: MIGRATING;
        const char *failure =
            method < METHOD_COUNT ? "finds no placement" : "finds no move worth its copy";
        int64_t change = (int64_t)placement->stall_cycles - (int64_t)report->baseline;
        if (placement->memory_of)
            add_bar(chart, NULL, name, placement->stall_cycles);
        if (placement->memory_of)
            table_row(table, cell_text(name), cell_count(placement->stall_cycles),
                      cell_real(share_of_run(report, change), 4), cell_change(report, change),
                      cell_share_of_run(report, change), cell_flag(placement->settled),
                      cell_text(placement->settled ? NULL : "stopped early; see --time-limit"));
        else if (placement->tried)
            table_row(table, cell_text(name), cell_none(), cell_none(), cell_none(), cell_none(),
                      cell_flag(placement->settled), cell_text(failure));
    }
}

static void add_detail_caveats(const struct report *report, const struct outcome *outcome)
{
    const struct problem *problem = report->problem;
    bool prices_stores = false, uses_heat = outcome->migrating.tried;
    for (unsigned i = 0; i < problem->memories.count; i++)
        prices_stores |= problem->memories.list[i].store_latency > 0;
    vector_for_each (object, &problem->workload.objects)
        uses_heat |= object->stays.count > 0;
    bool is_estimate = problem->workload.has_heat && !problem->workload.has_write_backs;
    if (is_estimate && prices_stores)
        document_paragraph(report->document, "Store misses stand in for write-backs, which a run "
                                             "with --detail=yes counts.");
    if (is_estimate && uses_heat)
        document_paragraph(report->document, "Misses by range and phase are estimates, which a run "
                                             "with --detail=yes makes exact.");
}

static void add_caveats(const struct report *report)
{
    const struct problem *problem = report->problem;
    document_paragraph(report->document, "Cycles are the change from having everything in %s%s.",
                       default_name(report),
                       problem->workload.instructions ? ", at one instruction a cycle" : "");
    if (problem->workload.ranks > 1)
        document_paragraph(report->document, "Sizes and misses are the sums of %" PRIu64 " ranks.",
                           problem->workload.ranks);
    if (problem->memories.latencies_assumed)
        document_paragraph(report->document,
                           "The latencies are assumed. Give measured ones in a memories file.");
    if (problem->workload.sample_meaning) {
        document_value(report->document, "meaning", cell_text(problem->workload.sample_meaning));
        document_paragraph(report->document, "%s %s", problem->workload.sample_meaning,
                           problem->workload.sample_estimate);
    }
    if (problem->workload.incomplete)
        document_paragraph(report->document, "A profile is incomplete: its program was killed.");
    document_value(report->document, "latencies_assumed",
                   cell_flag(problem->memories.latencies_assumed));
}

void report_placement(struct document *document, const struct problem *problem,
                      const struct outcome *outcome)
{
    struct report report = {document, problem, problem_baseline(problem)};
    add_verdict(&report, outcome);
    add_objects(&report, outcome_plan(outcome));
    add_ranges(&report);
    add_memories(&report, outcome_plan(outcome));
    add_methods(&report, outcome);
    add_caveats(&report);
    add_detail_caveats(&report, outcome);
}

void report_rerun(struct document *document, const struct problem *problem,
                  const struct rerun *rerun)
{
    uint64_t before = 0, cycles = rerun->stall_cycles + rerun->uncached_cycles;
    vector_for_each (object, &problem->workload.objects)
        before += object->load_misses;
    document_paragraph(
        document,
        "Simulated again under the plan, load misses go from %s to %s, and stall for "
        "%s cycles. The uncached memory serves %s loads and %s stores, in %s cycles.",
        format_count(before).text, format_count(rerun->load_misses).text,
        format_count(rerun->stall_cycles).text, format_count(rerun->uncached_loads).text,
        format_count(rerun->uncached_stores).text, format_count(rerun->uncached_cycles).text);
    document_value(document, "simulated_stall_cycles", cell_count(cycles));
    document_value(document, "simulated_load_misses", cell_count(rerun->load_misses));
    document_value(document, "uncached_loads", cell_count(rerun->uncached_loads));
    document_value(document, "uncached_stores", cell_count(rerun->uncached_stores));
}

void report_left_out(struct document *document, const char *key, const char *path,
                     struct left_out left_out)
{
    document_value(document, key, cell_integer(left_out.count));
    if (left_out.count)
        document_paragraph(
            document,
            "%s cannot identify %zu of the objects to be moved in a running program. "
            "Of those, '%s' misses most.",
            path, left_out.count, left_out.worst->name);
}

static void add_sweep_verdict(const struct report *report, const struct sweep *sweep,
                              const struct sweep_point *least)
{
    const char *name = report->problem->memories.list[sweep->memory].name;
    const struct sweep_point *most = vector_last(&sweep->points), *enough = least;
    uint64_t gain = least->stall_cycles - most->stall_cycles;
    while (least->stall_cycles - enough->stall_cycles < ENOUGH_GAIN * gain)
        enough++;
    if (gain)
        document_paragraph(report->document,
                           "%s of %s gives %.0f%% of what can be gained between %s and %s.",
                           format_size(enough->bytes).text, name,
                           floor(100.0 * (least->stall_cycles - enough->stall_cycles) / gain),
                           format_size(least->bytes).text, format_size(most->bytes).text);
    else
        document_paragraph(report->document, "More than %s of %s gains nothing.",
                           format_size(least->bytes).text, name);
    document_value(report->document, "enough_bytes", cell_size(enough->bytes));
}

static void chart_sweep(const struct report *report, const struct sweep *sweep)
{
    const char *name = report->problem->memories.list[sweep->memory].name;
    struct document *document = report->document;
    struct chart *chart =
        document_chart(document, CHART_SWEEP, 1, "Stalls against the size of %s", name);
    if (!chart)
        return;
    chart->x =
        (struct axis){.title = arena_format(&document->arena, "Size of %s", name), UNIT_BYTES};
    chart->y.title = "Stall cycles";
    vector_for_each (point, &sweep->points) {
        if (!point->fits)
            continue;
        series_add(chart_series(chart, MARK_LINE, NULL), .x = (double)point->bytes,
                   .y = (double)point->stall_cycles);
    }
}

void report_sweep(struct document *document, const struct problem *problem,
                  const struct sweep *sweep)
{
    struct report report = {document, problem, problem_baseline(problem)};
    const struct sweep_point *least = sweep->points.items, *most = vector_last(&sweep->points);
    while (least < most && !least->fits)
        least++;
    if (least->fits)
        add_sweep_verdict(&report, sweep, least);
    chart_sweep(&report, sweep);
    struct table *table = document_table(
        document, "sweep", {problem->memories.list[sweep->memory].name, "bytes"},
        {"Stall cycles", "stall_cycles"}, {"Bound", "lower_bound"}, {"Cycles", NULL},
        {share_heading(&report), NULL}, {"Of the gain", "share_of_gain"}, {"Note", NULL});
    vector_for_each (point, &sweep->points) {
        int64_t change = (int64_t)point->stall_cycles - (int64_t)report.baseline;
        if (point->fits)
            table_row(table, cell_size(point->bytes), cell_count(point->stall_cycles),
                      cell_count(point->lower_bound), cell_change(&report, change),
                      cell_share_of_run(&report, change),
                      cell_percent(least->stall_cycles - point->stall_cycles,
                                   least->stall_cycles - most->stall_cycles),
                      cell_none());
        else
            table_row(table, cell_size(point->bytes), cell_none(), cell_none(), cell_none(),
                      cell_none(), cell_none(), cell_text("no placement found"));
    }
}
