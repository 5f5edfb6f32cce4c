#include "analyzers/export/export.h"
#include "analyzers/annotate/annotate.h"
#include "analyzers/cli/command.h"
#include "analyzers/cli/common.h"
#include "analyzers/summary/report.h"

enum export_format {
    EXPORT_CACHEGRIND,
    EXPORT_DHAT,
    EXPORT_XML,
};

enum {
    BY_FUNCTION,
    BY_OBJECT
};

static const char *const format_names[] = {"cachegrind", "dhat", "xml", NULL};
static const char *const grouping_names[] = {"function", "object", NULL};

struct request {
    struct arguments arguments;
    unsigned format, by; /* NO_INDEX if not given */
    const char *event;
    struct profile profile;
    struct dhat_measure measure;
};

static void request_deinit(struct request *request)
{
    arguments_deinit(&request->arguments);
    profile_deinit(&request->profile);
}

static enum export_format implied_format(const struct arguments *arguments)
{
    if (arguments->view.format == FORMAT_XML)
        return EXPORT_XML;
    return arguments->view.format == FORMAT_JSON ? EXPORT_DHAT : EXPORT_CACHEGRIND;
}

static struct error *parse_request(int argc, char **argv, struct request *request)
{
    struct arguments *arguments = &request->arguments;
    const struct command_option own[] = {
        {"format", .choice = &request->format, .choices = format_names},
        {"by", .choice = &request->by, .choices = grouping_names},
        {"event", .text = &request->event},
        FILTER_OPTIONS(arguments),
        {0}};
    TRY(parse_arguments(argc, argv, own, arguments));
    if (request->format == NO_INDEX)
        request->format = implied_format(arguments);
    if (arguments->view.top || arguments->view.table)
        return error_new("export writes all rows; --object, --function and --file choose some");
    if (request->by != NO_INDEX && request->format != EXPORT_CACHEGRIND)
        return error_new("--by applies only to --format=cachegrind");
    if (request->event && request->format != EXPORT_DHAT)
        return error_new("--event applies only to --format=dhat");
    return NULL;
}

static struct error *write_xml(const struct request *request)
{
    const struct profile *profile = &request->profile;
    CLEANUP(document_deinit) struct document document = {.view.format = FORMAT_XML};
    document_value(&document, "command", cell_text(profile->command));
    document_value(&document, "host", cell_text(profile->host));
    document_value(&document, "processor", cell_text(profile->processor));
    summary_report(profile, &document);
    TRY(annotate_report(profile, &(struct annotate_options){.omits_text = true}, &document));
    return write_document(&request->arguments, &document);
}

static struct error *write_for_viewer(const void *what, FILE *stream)
{
    const struct request *request = what;
    if (request->format == EXPORT_DHAT)
        export_dhat(&request->profile, &request->measure, stream);
    else
        export_cachegrind(&request->profile, request->by == BY_OBJECT, stream);
    return NULL;
}

static struct error *run_export(int argc, char **argv, int *exit_status)
{
    (void)exit_status;
    CLEANUP(request_deinit) struct request request = {.format = NO_INDEX, .by = NO_INDEX};
    TRY(parse_request(argc, argv, &request));
    TRY(read_profile_operand(&request.arguments, &request.profile));
    if (request.format == EXPORT_XML)
        return write_xml(&request);
    if (request.format == EXPORT_DHAT)
        TRY(dhat_measure_named(&request.profile, request.event, &request.measure));
    return write_output(&request.arguments, write_for_viewer, &request);
}

static const struct command export_command = {
    .name = "export",
    .summary = "A profile for cg_annotate or DHAT's viewer, or as XML",
    .help =
        "usage: objgrind export [OPTIONS] [PROFILE]\n\n"
        "Writes a profile in another tool's format. The files for KCachegrind come with every "
        "run.\n"
        "With no PROFILE it reads the newest objgrind.out.* in this folder.\n\n"
        "  --format=cachegrind|dhat|xml\n"
        "                     (default: dhat if -o ends in .json, xml for .xml, or cachegrind)\n"
        "  -o, --output=FILE  write to FILE instead of standard output\n"
        "  --by=function|object  what cg_annotate lists as functions (default: function)\n"
        "  --event=EVENT      what DHAT's viewer shows as bytes, such as DLm, D1conf or Stall\n"
        "                     (default: D1m, the L1 data misses)\n" FILTER_OPTIONS_HELP
        "\nExamples:\n"
        "  objgrind export -o cachegrind.out && cg_annotate --show=D1mr,DLmr cachegrind.out\n"
        "  objgrind export --format=dhat --event=DLm -o dhat.json\n"
        "  objgrind export objgrind.out.1234 -o profile.xml\n",
    .run = run_export,
};
REGISTER_COMMAND(export_command);
