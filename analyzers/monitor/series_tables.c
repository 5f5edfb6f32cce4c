/* The report's tables of taps, measures and frames. */
#include <math.h>

#include "analyzers/monitor/presenter.h"
#include "analyzers/monitor/verdict.h"

enum {
    SPARK_WIDTH = 16,
    BAR_WIDTH = 40
};

static const struct question *question_of(const struct results *results,
                                          const struct result *result)
{
    vector_for_each (question, &results->setup->questions) {
        if ((*question)->subject == result->subject && strcmp((*question)->name, result->name) == 0)
            return *question;
    }
    return NULL;
}

/* Times that are added and subtracted are still times. */
static bool gives_time(const struct expression *expression)
{
    vector_for_each (step, &expression->value) {
        const struct operand *operand = &expression->operands[step->operand];
        if (step->operation == OP_OPERAND &&
            (operand->kind != OPERAND_TERM || operand->term != TERM_TIME))
            return false;
    }
    return !expression->has_fractions && !expression_is_logical(expression);
}

static void add_shown(const struct presenter *presenter, shown_list *list, struct result *result,
                      unsigned part, const char *suffix, bool is_time)
{
    struct result_series *series = result_part(result, part);
    if (!series->total.moments.weight)
        return;
    series_align(series);
    const char *name = arena_format(&presenter->document->arena, "%s%s", result->name, suffix);
    vector_push(list, (struct shown){name, result, series, is_time});
}

static int by_name(const void *a, const void *b)
{
    return strverscmp(((const struct shown *)a)->name, ((const struct shown *)b)->name);
}

/* The user's own come first, in the user's order. */
static void list_measures(const struct presenter *presenter, shown_list *list)
{
    const struct results *results = presenter->results;
    vector_for_each (item, &results->setup->questions) {
        const struct question *question = *item;
        struct result *result = results_find(results, SUBJECT_MEASURE, question->name);
        if (result && question_of(results, result) == question && !question->expression.is_total)
            add_shown(presenter, list, result, 0, "", gives_time(&question->expression));
    }
    size_t asked = list->count;
    vector_for_each (item, &results->list) {
        struct result *result = *item;
        const struct moments *values = &result_part(result, TAP_VALUES)->total.moments;
        if (result->subject == SUBJECT_MEASURE && !question_of(results, result))
            add_shown(presenter, list, result, 0, "", !result_part(result, 0)->is_level);
        if (result->subject == SUBJECT_TAP && (values->lowest || values->highest))
            add_shown(presenter, list, result, TAP_VALUES, " value", false);
    }
    if (list->count > asked)
        qsort(list->items + asked, list->count - asked, sizeof(*list->items), by_name);
}

static void list_subject(const struct presenter *presenter, shown_list *list, enum subject subject,
                         unsigned part, const char *suffix)
{
    vector_for_each (item, &presenter->results->list) {
        if ((*item)->subject == subject)
            add_shown(presenter, list, *item, part, suffix, false);
    }
}

/* The rate of events over the run, as a row of bars. */
static struct cell sparkline(const struct presenter *presenter, const struct result_series *series)
{
    static const char *const bars[] = {"_",      "\u2581", "\u2582", "\u2583", "\u2584",
                                       "\u2585", "\u2586", "\u2587", "\u2588"};
    const struct results *results = presenter->results;
    double cell = ((double)results->end - results->start) / SPARK_WIDTH;
    if (!series->stretches.count || cell * SPARK_WIDTH <= results->setup->frame)
        return cell_none();
    double heights[SPARK_WIDTH] = {0}, highest = 0;
    vector_for_each (stretch, &series->stretches) {
        double start = fmax((double)stretch->start - results->start, 0) / cell;
        double end = ((double)stretch->end - results->start) / cell;
        for (int i = 0; i < SPARK_WIDTH && end > start; i++) {
            heights[i] += stretch->moments.weight * fmax(fmin(end, i + 1) - fmax(start, i), 0) /
                          (end - start);
            highest = fmax(highest, heights[i]);
        }
    }
    const char *line = "";
    for (int i = 0; i < SPARK_WIDTH && highest; i++)
        line = arena_format(&presenter->document->arena, "%s%s", line,
                            bars[(int)ceil(8 * (heights[i] / highest))]);
    return cell_text(line);
}

static struct cell value_cell(const struct presenter *presenter, const struct shown *shown,
                              double stored)
{
    bool has_values = shown->series->total.moments.weight;
    return number_cell(presenter, has_values ? stored / shown->series->one : NAN, shown->is_time);
}

void present_taps(const struct presenter *presenter)
{
    const struct results *results = presenter->results;
    AUTO_FREE shown_list taps = {0};
    list_subject(presenter, &taps, SUBJECT_TAP, TAP_VALUES, "");
    vector_sort(&taps, by_name);
    chart_taps(presenter, &taps);
    bool has_seconds = results->setup->clock == CLOCK_NANOSECONDS;
    struct table *table =
        document_table(presenter->document, "taps", {"Tap", "name"}, {"Events", "count"},
                       {has_seconds ? "Per second" : "Rate", "rate"}, {"Mean gap", "mean_gap"},
                       {"Longest gap", "longest_gap"}, {"Dropped", "dropped"}, {"Over time", NULL});
    for (size_t i = 0; i < document_limit(presenter->document, taps.count, 30); i++) {
        const struct shown *tap = &taps.items[i];
        struct shown gaps = {.series = result_part(tap->result, TAP_GAPS), .is_time = true};
        uint64_t count = tap->series->total.moments.weight, dropped = tap->result->dropped;
        bool hides_dropped = !results->dropped && document_is_for_people(presenter->document);
        table_row(
            table, cell_text(tap->name), cell_count(count),
            number_cell(presenter, rate_of(presenter, count, (double)results->end - results->start),
                        false),
            value_cell(presenter, &gaps, moments_mean(&gaps.series->total.moments)),
            value_cell(presenter, &gaps, gaps.series->total.moments.highest),
            hides_dropped ? cell_none() : cell_count(dropped), sparkline(presenter, tap->series));
    }
}

static uint64_t misses_at(struct result *object, unsigned level)
{
    return result_part(object, level)->total.moments.weight;
}

static int by_misses(const void *first, const void *second)
{
    const struct shown *a = first, *b = second;
    return compare_values(misses_at(b->result, 0), misses_at(a->result, 0)) ?: by_name(a, b);
}

void present_objects(const struct presenter *presenter)
{
    if (presenter->results->setup->clock != CLOCK_SIMULATED)
        return;
    AUTO_FREE shown_list objects = {0};
    list_subject(presenter, &objects, SUBJECT_OBJECT, 0, "");
    vector_sort(&objects, by_misses);
    chart_misses(presenter, &objects);
    struct table *table =
        document_table(presenter->document, "objects", {"Object", "name"},
                       {"L1 misses", "L1_misses"}, {"L1 over time", NULL}, {NULL, "L2_misses"},
                       {"LL misses", "LL_misses"}, {"LL over time", NULL});
    for (size_t i = 0; i < document_limit(presenter->document, objects.count, 10); i++) {
        struct result *object = objects.items[i].result;
        table_row(table, cell_text(object->name), cell_count(misses_at(object, 0)),
                  sparkline(presenter, result_part(object, 0)), cell_count(misses_at(object, 1)),
                  cell_count(misses_at(object, 2)), sparkline(presenter, result_part(object, 2)));
    }
}

/* A level's weight is a time. */
static struct cell weight_cell(const struct presenter *presenter, const struct shown *shown,
                               uint64_t weight)
{
    return shown->series->is_level ? number_cell(presenter, weight / presenter->one, true)
                                   : cell_count(weight);
}

static void list_buckets(const struct presenter *presenter, struct table *table,
                         const struct shown *shown)
{
    const struct distribution *total = &shown->series->total;
    uint64_t heaviest = 1;
    vector_for_each (weight, &total->buckets)
        heaviest = max(heaviest, *weight);
    char bar[BAR_WIDTH + 1] = "";
    memset(bar, '#', BAR_WIDTH);
    for (size_t i = 0; i < total->buckets.count; i++) {
        uint64_t weight = total->buckets.items[i];
        double low, high;
        distribution_bounds(total, i, &low, &high);
        if (weight)
            table_row(table, value_cell(presenter, shown, low), value_cell(presenter, shown, high),
                      weight_cell(presenter, shown, weight),
                      cell_text(bar + (int)(BAR_WIDTH * (1 - (double)weight / heaviest))));
    }
}

#define BUCKET_COLUMNS                                                                             \
    {"From", "from"}, {"To", "to"}, {"Weight", "weight"},                                          \
    {                                                                                              \
        "", NULL                                                                                   \
    }

static void list_measure(const struct presenter *presenter, struct table *table,
                         const struct shown *shown)
{
    const struct distribution *total = &shown->series->total;
    const struct moments *moments = &total->moments;
    double figures[] = {moments_mean(moments),
                        moments_deviation(moments),
                        moments->lowest,
                        distribution_quantile(total, 0.5),
                        distribution_quantile(total, 0.9),
                        distribution_quantile(total, 0.99),
                        moments->highest};
    table_row(table, cell_text(shown->name), cell_text(shown->series->is_level ? "time" : "events"),
              weight_cell(presenter, shown, moments->weight));
    for (size_t i = 0; i < ARRAY_SIZE(figures); i++)
        table_row(table, value_cell(presenter, shown, figures[i]));
    table_row(table, number_cell(presenter, moments->highest_at / presenter->one, true),
              weight_cell(presenter, shown,
                          distribution_outliers(total, presenter->options->outlier_deviations)),
              cell_text(result_doubt(presenter->results, shown->result)));
    if (table->nested)
        list_buckets(presenter, table->nested, shown);
}

/* Part 0 has the time for which the condition held, and the others each operand's events in it. */
static double total_of(const struct presenter *presenter, const struct expression *expression,
                       struct result *result)
{
    double operands[MAX_OPERANDS], time = result_part(result, 0)->total.moments.weight;
    for (unsigned i = 0; i < expression->operand_count; i++) {
        double count = result_part(result, i + 1)->total.moments.weight;
        bool is_rate = expression->operands[i].kind == OPERAND_RATE;
        operands[i] = expression->one *
                      (is_rate ? rate_of(presenter, count, time / max(result->claims, 1)) : count);
    }
    return postfix_evaluate(&expression->value, operands, expression->one) / expression->one;
}

static void present_totals(const struct presenter *presenter)
{
    struct table *table = document_table(presenter->document, "totals", {"Measure", "name"},
                                         {"Value", "value"}, {"Not whole", "doubt"});
    vector_for_each (item, &presenter->results->setup->questions) {
        const struct question *question = *item;
        struct result *result = results_find(presenter->results, SUBJECT_MEASURE, question->name);
        if (question->subject != SUBJECT_MEASURE)
            continue;
        if (result && question->expression.is_total)
            table_row(
                table, cell_text(question->name),
                number_cell(presenter, total_of(presenter, &question->expression, result), false),
                cell_text(result_doubt(presenter->results, result)));
        else if (!result_part(result, 0)->total.moments.weight)
            document_paragraph(presenter->document, "%s has no values.", question->name);
    }
}

void present_measures(const struct presenter *presenter)
{
    struct document *document = presenter->document;
    AUTO_FREE shown_list measures = {0};
    list_measures(presenter, &measures);
    struct table *table =
        document_table(document, "measures", {"Measure", "name"}, {NULL, "weighted_by"},
                       {"Over", "weight"}, {"Mean", "mean"}, {"Deviation", "deviation"},
                       {"Min", "min"}, {"Median", "p50"}, {NULL, "p90"}, {"99%", "p99"},
                       {"Max", "max"}, {NULL, "max_at"}, {"Outliers", "outliers"}, {NULL, "doubt"});
    if (document_is_tree(document))
        table_nest(table, "histogram", BUCKET_COLUMNS);
    for (size_t i = 0; i < document_limit(document, measures.count, 40); i++) {
        const struct shown *shown = &measures.items[i];
        list_measure(presenter, table, shown);
        if (result_doubt(presenter->results, shown->result))
            document_paragraph(document, "%s is not whole: %s.", shown->name,
                               result_doubt(presenter->results, shown->result));
    }
    present_totals(presenter);
    chart_measures(presenter, &measures);
    for (size_t i = 0; presenter->options->shows_histograms && i < measures.count; i++) {
        document_heading(document, "%s", measures.items[i].name);
        list_buckets(presenter, document_table(document, NULL, BUCKET_COLUMNS), &measures.items[i]);
    }
}

static void list_frames(const struct presenter *presenter, struct table *table,
                        const struct shown *shown, bool has_values)
{
    vector_for_each (stretch, &shown->series->stretches) {
        const struct moments *moments = &stretch->moments;
        double start = max(stretch->start, presenter->results->start);
        double rate = rate_of(presenter, moments->weight, stretch->end - start);
        double figures[] = {moments_mean(moments), moments_deviation(moments), moments->lowest,
                            moments->highest};
        table_row(table, cell_text(shown->name),
                  number_cell(presenter, start / presenter->one, true),
                  number_cell(presenter, stretch->end / presenter->one, true),
                  weight_cell(presenter, shown, moments->weight),
                  number_cell(presenter, shown->series->is_level ? NAN : rate, false));
        for (size_t i = 0; i < ARRAY_SIZE(figures); i++)
            table_row(table, value_cell(presenter, shown, has_values ? figures[i] : NAN));
    }
}

void present_frames(const struct presenter *presenter)
{
    if (document_is_for_people(presenter->document) && !presenter->options->shows_frames)
        return;
    AUTO_FREE shown_list list = {0};
    list_subject(presenter, &list, SUBJECT_TAP, TAP_VALUES, "");
    for (unsigned level = 0; level < EVENT_LEVELS; level++)
        list_subject(presenter, &list, SUBJECT_OBJECT, level,
                     arena_format(&presenter->document->arena, " %s misses", level_name(level)));
    vector_sort(&list, by_name);
    size_t counts = list.count;
    list_measures(presenter, &list);
    list_subject(presenter, &list, SUBJECT_BLOCK, 0, "");
    struct table *table =
        document_table(presenter->document, "frames", {"Frames of", "name"}, {"From", "start"},
                       {"To", "end"}, {"Over", "weight"}, {"Rate", "rate"}, {"Mean", "mean"},
                       {"Deviation", "deviation"}, {"Min", "min"}, {"Max", "max"});
    for (size_t i = 0; i < list.count; i++)
        list_frames(presenter, table, &list.items[i], i >= counts);
}
