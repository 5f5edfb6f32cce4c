#include "analyzers/threads/threads.h"

void threads_report(const struct profile *profile, bool lists_all, struct document *document)
{
    document_value(document, "thread_count", cell_count(max(profile->threads.count, 1)));
    if (profile->threads.count < 2)
        document_paragraph(document,
                           "The profile tells of one thread only. Under --model=cachegrind, and "
                           "before version 0.2, all threads count as one.");
    add_sharing(profile, lists_all, document);
    add_matrix(profile, document);
    add_ranges(profile, document);
    add_pages(profile, document);
}
