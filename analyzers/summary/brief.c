#include "analyzers/summary/brief.h"

#include "analyzers/summary/samples.h"
#include "analyzers/summary/tables.h"
#include "objgrind/base/quantity.h"
#include "objgrind/profile/sampling.h"

enum {
    BRIEF_OBJECTS = 5
};

static void add_totals(struct document *document, const struct summary *summary)
{
    const uint64_t *totals = summary->totals.of;
    document_paragraph(document, "%s instructions, %s reads, %s writes%s",
                       format_count(totals[EVENT_IR]).text, format_count(totals[EVENT_DR]).text,
                       format_count(totals[EVENT_DW]).text,
                       summary->profile->complete ? "" : " (incomplete: the program was killed)");
    add_levels_table(document, summary);
}

char *summary_brief(const struct profile *profile)
{
    CLEANUP(summary_deinit) struct summary summary;
    summary_init(&summary, profile, true);
    CLEANUP(document_deinit) struct document document = {0};
    (profile_is_sampled(profile) ? add_sampling : add_totals)(&document, &summary);
    add_objects_table(&document, &summary, rows_to_list(&document, &summary.objects, BRIEF_OBJECTS),
                      true);
    return document_to_text(&document);
}
