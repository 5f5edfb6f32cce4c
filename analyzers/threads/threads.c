#include "analyzers/threads/threads.h"

#include "objgrind/profile/sampling.h"

static void add_meaning(const struct profile *profile, struct document *document)
{
    enum sample_source source = profile_sample_source(profile);
    document_value(document, "meaning", cell_text(sample_meaning(source)));
    document_paragraph(document, "%s %s%s", sample_meaning(source),
                       source == SOURCE_PAGE_FAULTS
                           ? "They cannot show sharing."
                           : "Sharing is seen only where two threads were sampled on one line.",
                       profile->page_uses.count ? "" : " `sample --first-touch=yes` adds pages.");
}

void threads_report(const struct profile *profile, bool lists_all, struct document *document)
{
    document_value(document, "thread_count", cell_count(max(profile->threads.count, 1)));
    if (profile_is_sampled(profile))
        add_meaning(profile, document);
    if (profile->threads.count < 2)
        document_paragraph(document,
                           "The profile tells of one thread only. Under --model=cachegrind, and "
                           "before version 0.2, all threads count as one.");
    add_sharing(profile, lists_all, document);
    add_matrix(profile, document);
    add_ranges(profile, document);
    add_pages(profile, document);
}
