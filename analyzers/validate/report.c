#include "analyzers/validate/report.h"

#include <inttypes.h>
#include <math.h>

#include "analyzers/report/chart.h"
#include "analyzers/validate/agreement.h"

enum {
    USUAL_ROWS = 10
};

static const struct {
    const char *key, *text;
} yardsticks[] = {
    [BY_L1_LOAD_MISSES] =
        {"l1-load-misses",
         "Those of loads that missed L1 are held against simulated L1 read misses."},
    [BY_MISS_COST] = {"miss-cost", "They are held against the simulated miss cost."},
    [BY_FIRST_TOUCHES] = {"first-touches",
                          "They are held against simulated first touches of lines."},
};

static void add_warnings(struct document *document, const struct validation *validation)
{
    const struct profile *simulated = validation->simulated, *sampled = validation->sampled;
    if (validation->without_address)
        document_paragraph(document,
                           "%" PRIu64 " samples gave no address, and count only for loops.",
                           validation->without_address);
    if (sampled->lost_samples)
        document_paragraph(document, "%" PRIu64 " samples were lost, which may skew the shares.",
                           sampled->lost_samples);
    if (simulated->command && sampled->command && !strstr(sampled->command, simulated->command))
        document_paragraph(document,
                           "The commands differ: `%.200s` was simulated, and `%.200s` sampled.",
                           simulated->command, sampled->command);
    for (unsigned level = 0; level < EVENT_LEVELS; level++) {
        const struct profile_cache *model = profile_data_cache(simulated, level),
                                   *real = profile_data_cache(sampled, level);
        if (model && real && (model->bytes != real->bytes || model->ways != real->ways))
            document_paragraph(document, "The simulated %s is not that of the sampled machine.",
                               level_name(level));
    }
}

static void add_subjects(struct document *document, const struct agreement *agreement,
                         bool of_loops)
{
    struct table *table =
        of_loops ? document_table(document, "loops", {"Loop", "site"}, {"Function", "function"})
                 : document_table(document, "objects", {"Object", "name"});
    static const struct column columns[] = {{"Simulated", "simulated_share"},
                                            {"Sampled", "sampled_share"},
                                            {"From", "low"},
                                            {"To", "high"},
                                            {"Samples", "samples"},
                                            {"Verdict", NULL},
                                            {NULL, "agrees"},
                                            {NULL, "cause"}};
    for (size_t i = 0; i < ARRAY_SIZE(columns); i++)
        table_add_column(table, columns[i].heading, columns[i].key);
    size_t rows = document->view.format == FORMAT_TEXT && !document->view.top
                      ? agreement->ranked
                      : agreement->subjects.count;
    for (size_t i = 0; i < document_limit(document, rows, USUAL_ROWS); i++) {
        const struct subject *subject = &agreement->subjects.items[i];
        table_row(table, cell_text(subject->name));
        if (of_loops)
            table_row(table, cell_text(subject->function));
        table_row(table, cell_percent(subject->simulated_share, 1),
                  cell_percent(subject->sampled_share, 1), cell_percent(subject->interval.low, 1),
                  cell_percent(subject->interval.high, 1), cell_count(subject->samples),
                  cell_text(subject->cause ? "differs" : "agrees"), cell_flag(!subject->cause),
                  cell_text(subject->cause));
    }
}

static void chart_subjects(struct document *document, const struct agreement *agreement,
                           bool of_loops)
{
    struct chart *chart =
        document_chart(document, CHART_VALIDATION, SIZE_MAX, "Simulated against sampled: %s",
                       of_loops ? "loops" : "objects");
    if (!chart)
        return;
    chart->x = (struct axis){.title = "Share", UNIT_SHARE};
    struct series *simulated = chart_series(chart, MARK_BARS, "simulated");
    struct series *sampled = chart_series(chart, MARK_INTERVALS, "sampled, 95% CI");
    size_t rows = document->view.top ? agreement->subjects.count : agreement->ranked;
    for (size_t i = 0; i < chart_limit(document, rows, USUAL_ROWS); i++) {
        const struct subject *subject = &agreement->subjects.items[i];
        double row = chart_add_name(chart, &chart->y, "%s%s%s", subject->name,
                                    of_loops ? " in " : "", subject->function ?: "");
        series_add(simulated, .y = row, .high = subject->simulated_share);
        series_add(sampled, .x = subject->sampled_share, row, subject->interval.low,
                   subject->interval.high);
    }
}

static void add_agreement(struct document *document, const struct agreement *agreement,
                          bool of_loops)
{
    document_heading(document, of_loops ? "Loops" : "Objects");
    document_value(document, of_loops ? "loop_overlap" : "object_overlap",
                   cell_percent(agreement->overlap, 1));
    document_value(document, of_loops ? "loop_rank_correlation" : "object_rank_correlation",
                   cell_real(agreement->rank_correlation, 4));
    const char *ranks =
        isnan(agreement->rank_correlation)
            ? ""
            : arena_format(&document->arena,
                           " The ranks of the %zu largest correlate by %.2f (Spearman).",
                           agreement->ranked, agreement->rank_correlation);
    document_paragraph(document, "The shares overlap by %.0f%%.%s", 100 * agreement->overlap,
                       ranks);
    chart_subjects(document, agreement, of_loops);
    add_subjects(document, agreement, of_loops);
    vector_for_each (subject, &agreement->subjects) {
        if (!subject->cause)
            continue;
        document_finding(document, "%s%s%s has %.0f%% in the simulation and %.0f%% of the samples.",
                         subject->name, of_loops ? " in " : "", subject->function ?: "",
                         100 * subject->simulated_share, 100 * subject->sampled_share);
        document_detail(document, "Likely cause: %s.", subject->cause);
    }
}

static void add_totals(struct document *document, const struct validation *validation)
{
    const struct counted_events *counted = &validation->sampled->counted;
    struct costs totals = profile_totals(validation->simulated);
    const struct {
        enum event event;
        uint64_t counted;
    } rows[] = {{EVENT_IR, counted->instructions},
                {EVENT_D1MR, counted->l1_load_misses},
                {EVENT_DLMR, counted->ll_load_misses}};
    document_heading(document, "Totals");
    struct table *table =
        document_table(document, "totals", {"Event", NULL}, {NULL, "event"},
                       {"Simulated", "simulated"}, {"Counted", "counted"}, {"Ratio", "ratio"});
    for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
        enum event event = rows[i].event;
        if (rows[i].counted)
            table_row(table, cell_text(event_description(event)), cell_text(event_name(event)),
                      cell_count(totals.of[event]), cell_count(rows[i].counted),
                      cell_real((double)totals.of[event] / (double)rows[i].counted, 3));
    }
    document_paragraph(
        document, table->row_count
                      ? "Processors differ in whether their counters include prefetches and stores."
                      : "The sampled run had no hardware counters, so totals cannot be compared.");
}

struct error *validate_report(const struct profile *simulated, const struct profile *sampled,
                              struct document *document)
{
    CLEANUP(validation_deinit) struct validation validation;
    TRY(validation_init(&validation, simulated, sampled));
    document->title = "Simulated against sampled";
    document_value(document, "source", cell_text(sampled->source));
    document_value(document, "compared", cell_text(yardsticks[validation.yardstick].key));
    size_t objects = validation.objects.disagreements, loops = validation.loops.disagreements;
    if (objects || loops)
        document_paragraph(document,
                           "The simulation and the samples differ on %zu object%s and %zu loop%s.",
                           objects, objects == 1 ? "" : "s", loops, loops == 1 ? "" : "s");
    else
        document_paragraph(
            document, "The simulation agrees with %" PRIu64 " samples on every object and loop.",
            validation.loops.samples);
    document_paragraph(document,
                       "%s %s From and To bound a sampled share with 95%% confidence; a simulated "
                       "share differs if it lies over 5 points outside.",
                       sample_meaning(profile_sample_source(sampled)),
                       yardsticks[validation.yardstick].text);
    add_warnings(document, &validation);
    add_agreement(document, &validation.objects, false);
    add_agreement(document, &validation.loops, true);
    add_totals(document, &validation);
    return NULL;
}
