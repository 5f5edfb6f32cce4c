#include "analyzers/summary/samples.h"

#include <inttypes.h>

#include "objgrind/profile/sampling.h"
#include "objgrind/profile/uses.h"

enum {
    FEW_SAMPLES = 200
};

static void add_served_levels(struct document *document, const struct profile *profile)
{
    struct seen_counts loads = {0};
    vector_for_each (use, &profile->uses)
        seen_counts_add(&loads, &use->seen);
    if (!loads.accesses)
        return;
    struct table *table = document_table(document, "levels", {"Served by", "level"},
                                         {"Sampled loads", "loads"}, {"Share", NULL});
    uint64_t reached = loads.accesses;
    for (unsigned level = 0; level <= EVENT_LEVELS; level++) {
        uint64_t missed = level < EVENT_LEVELS ? min(loads.misses[level], reached) : 0;
        table_row(table, cell_text(level < EVENT_LEVELS ? level_name(level) : "memory"),
                  cell_count(reached - missed), cell_percent(reached - missed, loads.accesses));
        reached = missed;
    }
}

void add_sampling(struct document *document, const struct summary *summary)
{
    const struct profile *profile = summary->profile;
    const char *meaning = sample_meaning(profile_sample_source(profile));
    uint64_t samples = summary->totals.of[EVENT_SAMPLES];
    document_value(document, "meaning", cell_text(meaning));
    document_value(document, "period",
                   profile->sample_period ? cell_count(profile->sample_period) : cell_none());
    document_value(document, "lost", cell_count(profile->lost_samples));
    document_paragraph(
        document, "%s %" PRIu64 " were taken and %" PRIu64 " lost%s. Share is of the %s.", meaning,
        samples, profile->lost_samples, samples < FEW_SAMPLES ? ", too few for firm shares" : "",
        profile_score_name(profile));
    add_served_levels(document, profile);
}

void add_sample_columns(struct table *table)
{
    table_add_column(table, "Samples", NULL);
    table_add_column(table, "Mean cycles", NULL);
    table_add_column(table, "Share", NULL);
}

void add_sample_cells(struct table *table, const struct summary *summary, const struct ranked *item)
{
    uint64_t samples = item->costs->of[EVENT_SAMPLES], cycles = item->costs->of[EVENT_LATENCY];
    table_row(table, cell_count(samples),
              cycles ? cell_real((double)cycles / samples, 0) : cell_none(),
              cell_percent(item->score, summary->total_score));
}
