#include "analyzers/annotate/annotate.h"

#include <sys/stat.h>

#include "analyzers/cli/command.h"
#include "analyzers/cli/common.h"
#include "analyzers/summary/report.h"
#include "objgrind/base/text.h"

/* A damaged or missing profile deserves its own message, and not one about sources. */
static bool names_profile(const char *operand)
{
    return starts_with(basename(operand), "objgrind.out") || is_profile_file(operand);
}

static struct error *run_annotate(int argc, char **argv, int *exit_status)
{
    (void)exit_status;
    CLEANUP(arguments_deinit) struct arguments arguments = {0};
    AUTO_FREE option_values folders = {0};
    struct annotate_options options = {.context = USUAL_CONTEXT};
    const struct command_option own[] = {{"context", .count = &options.context},
                                         {"source-dir", .each = &folders},
                                         FILTER_OPTIONS(&arguments),
                                         {0}};
    TRY(parse_arguments(argc, argv, own, &arguments));
    AUTO_FREE char *newest = NULL;
    if (!arguments.operand_count || !names_profile(arguments.operands[0]))
        TRY(find_newest_profile(&newest));
    const char *path = newest ?: arguments.operands[0];
    CLEANUP(profile_deinit) struct profile profile = {0};
    TRY(read_narrowed_profile(&arguments, path, &profile));

    struct stat status;
    options.recorded = stat(path, &status) == 0 ? status.st_mtime : 0;
    options.sources = (const char *const *)arguments.operands + !newest;
    options.source_count = arguments.operand_count - !newest;
    options.folders = folders.items;
    options.folder_count = folders.count;
    CLEANUP(document_deinit) struct document document = {.view = arguments.view};
    summary_add_opening(&document, &profile);
    TRY(annotate_report(&profile, &options, &document));
    return write_document(&arguments, &document);
}

static const struct command annotate_command = {
    .name = "annotate",
    .summary = "Source lines, with their objects and misses",
    .help =
        "usage: objgrind annotate [OPTIONS] [PROFILE] [SOURCE...]\n\n"
        "Lists the worst lines, and shows them in their files with the objects that miss there.\n"
        "A SOURCE that is named is shown whole, and no other.\n"
        "With no PROFILE it reads the newest objgrind.out.* in this folder.\n\n"
        "  --context=N        show N lines on each side of the worst ones (default: 3)\n"
        "  --source-dir=FOLDER  look for sources here first; may be repeated\n" FILTER_OPTIONS_HELP
            COMMON_OPTIONS_HELP "\nExamples:\n"
        "  objgrind annotate\n"
        "  objgrind annotate objgrind.out.1234 solver.c --object=grid\n"
        "  objgrind annotate --source-dir=src --format=csv --table=lines.objects\n",
    .run = run_annotate,
};
REGISTER_COMMAND(annotate_command);
