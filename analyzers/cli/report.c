#include "analyzers/summary/report.h"

#include <sys/stat.h>

#include "analyzers/annotate/quotes.h"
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

static const char *read_line(void *quotes, struct source_position position)
{
    return source_quote(quotes, position);
}

/* A page is read where the profile is not, so it holds the other analyses of a profile too. */
static void make_page(const struct profile *profile, struct source_quotes *quotes,
                      struct document *document)
{
    summary_report_quoting(profile, quotes ? &(struct line_quoter){read_line, quotes} : NULL,
                           document);
    add_fields_of_objects(profile, document);
    document_chapter(document, "Conflicts", profile, conflicts_report);
    document_chapter(document, "Structs", profile, split_report);
    document_chapter(document, "Sharing", profile, sharing_report);
}

static time_t time_of_profile(const struct arguments *arguments)
{
    AUTO_FREE char *path = arguments->operand_count ? xstrdup(arguments->operands[0])
                                                    : find_newest("objgrind.out*", is_profile_file);
    struct stat status;
    return path && stat(path, &status) == 0 ? status.st_mtime : 0;
}

static struct error *run_report(int argc, char **argv, int *exit_status)
{
    (void)exit_status;
    CLEANUP(arguments_deinit) struct arguments arguments = {0};
    AUTO_FREE option_values folders = {0};
    bool quotes_source = true;
    const struct command_option own[] = {{"source", .flag = &quotes_source},
                                         {"source-dir", .each = &folders},
                                         FILTER_OPTIONS(&arguments),
                                         {0}};
    TRY(parse_arguments(argc, argv, own, &arguments));
    CLEANUP(profile_deinit) struct profile profile = {0};
    TRY(read_profile_operand(&arguments, &profile));
    CLEANUP(document_deinit) struct document document = {.view = arguments.view};
    if (document.view.format == FORMAT_HTML) {
        CLEANUP(source_quotes_deinit)
        struct source_quotes quotes = {folders.items, folders.count,
                                       .recorded = time_of_profile(&arguments)};
        make_page(&profile, quotes_source ? &quotes : NULL, &document);
    } else {
        summary_report(&profile, &document);
    }
    return write_document(&arguments, &document);
}

static const struct command report_command = {
    .name = "report",
    .summary = "Which objects miss, in which loops, and why",
    .help =
        "usage: objgrind report [OPTIONS] [PROFILE]\n\n"
        "Which objects miss the cache, in which loops, and why. With no PROFILE it reads the\n"
        "newest objgrind.out.* in this folder. As HTML it is one page to explore or to mail, with\n"
        "plots, and each object's loops, source lines and fields.\n\n"
        "  --source=no        quote no source text in the page\n"
        "  --source-dir=FOLDER  look for sources here first; may be repeated\n" FILTER_OPTIONS_HELP
            COMMON_OPTIONS_HELP "\nExamples:\n"
        "  objgrind report --top=30\n"
        "  objgrind report objgrind.out.1234 -o report.html\n"
        "  objgrind report --format=csv --table=loops.objects\n",
    .run = run_report,
};
REGISTER_COMMAND(report_command);
