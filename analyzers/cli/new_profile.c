#include "analyzers/cli/new_profile.h"

#include "analyzers/summary/brief.h"
#include "analyzers/summary/report.h"

struct error *show_new_profile(const struct arguments *arguments, const struct profile *profile,
                               const char *path, FILE *stream)
{
    if (!arguments->output && arguments->view.format == FORMAT_TEXT && !arguments->view.top) {
        AUTO_FREE char *brief = summary_brief(profile);
        fprintf(stream, "%s\nFor the rest: objgrind report %s\n", brief, path);
        return NULL;
    }
    CLEANUP(document_deinit) struct document document = {.view = arguments->view};
    summary_report(profile, &document);
    return write_document(arguments, &document);
}
