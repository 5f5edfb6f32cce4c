#include "analyzers/curve/curve.h"
#include "analyzers/cli/command.h"
#include "analyzers/cli/trace_operand.h"

static struct error *run_curve(int argc, char **argv, int *exit_status)
{
    (void)exit_status;
    CLEANUP(trace_operand_deinit) struct trace_operand operand = {0};
    const struct command_option own[] = {{"object", .each = &operand.arguments.filter.objects},
                                         {0}};
    TRY(parse_trace_arguments(argc, argv, own, &operand));
    TRY(open_trace_operand(&operand));
    CLEANUP(document_deinit) struct document document = {.view = operand.arguments.view};
    TRY(curve_report(&operand.replay, &operand.arguments.filter, &document));
    return write_document(&operand.arguments, &document);
}

static const struct command curve_command = {
    .name = "curve",
    .summary = "Misses against cache size and ways",
    .help =
        "usage: objgrind curve [OPTIONS] [TRACE | -- PROGRAM...]\n\n"
        "The data misses of caches of every size and many associativities, for the run and for\n"
        "each object, with the working sets' knees. Their lines are as long as D1's.\n"
        "\n" TRACE_OPERAND_HELP "\n"
        "  --object=NAME      only this object's misses; may be repeated, and takes * and "
        "?\n" COMMON_OPTIONS_HELP "\nExamples:\n"
        "  objgrind curve -- ./app\n"
        "  objgrind curve --format=csv --table=objects.points\n",
    .run = run_curve,
};
REGISTER_COMMAND(curve_command);
