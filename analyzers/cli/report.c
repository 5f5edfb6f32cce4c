#include "analyzers/summary/report.h"
#include "analyzers/cli/command.h"
#include "analyzers/cli/common.h"
#include "analyzers/conflicts/conflicts.h"
#include "analyzers/report/page.h"
#include "analyzers/split/report.h"
#include "analyzers/threads/threads.h"

static struct error *sharing_report(const struct profile *profile, struct document *document)
{
    if (profile->threads.count > 1)
        threads_report(profile, false, document);
    return NULL;
}

/* A page is read where the profile is not, so it holds the other analyses of a profile too. */
static void complete_page(const struct profile *profile, struct document *document)
{
    add_fields_of_objects(profile, document);
    document_chapter(document, "Conflicts", profile, conflicts_report);
    document_chapter(document, "Structs", profile, split_report);
    document_chapter(document, "Sharing", profile, sharing_report);
}

static struct error *run_report(int argc, char **argv, int *exit_status)
{
    (void)exit_status;
    CLEANUP(arguments_deinit) struct arguments arguments = {0};
    const struct command_option own[] = {FILTER_OPTIONS(&arguments), {0}};
    TRY(parse_arguments(argc, argv, own, &arguments));
    CLEANUP(profile_deinit) struct profile profile = {0};
    TRY(read_profile_operand(&arguments, &profile));
    CLEANUP(document_deinit) struct document document = {.view = arguments.view};
    summary_report(&profile, &document);
    if (document.view.format == FORMAT_HTML)
        complete_page(&profile, &document);
    return write_document(&arguments, &document);
}

static const struct command report_command = {
    .name = "report",
    .summary = "Which objects miss, in which loops, and why",
    .help = "usage: objgrind report [OPTIONS] [PROFILE]\n\n"
            "Which objects miss the cache, in which loops, and why. With no PROFILE it reads the\n"
            "newest objgrind.out.* in this folder.\n\n" FILTER_OPTIONS_HELP COMMON_OPTIONS_HELP
            "\nExamples:\n"
            "  objgrind report --top=30\n"
            "  objgrind report objgrind.out.1234 -o report.html\n"
            "  objgrind report --format=csv --table=loops.objects\n",
    .run = run_report,
};
REGISTER_COMMAND(report_command);
