#include "analyzers/advise/advise.h"
#include "analyzers/cli/command.h"
#include "analyzers/cli/trace_operand.h"

static struct error *run_advise(int argc, char **argv, int *exit_status)
{
    (void)exit_status;
    CLEANUP(trace_operand_deinit) struct trace_operand operand = {0};
    TRY(parse_trace_arguments(argc, argv, NULL, &operand));
    TRY(open_trace_operand(&operand));
    CLEANUP(advice_deinit) struct advice advice = {0};
    TRY(advice_find(&advice, &operand.replay));
    CLEANUP(document_deinit) struct document document = {.view = operand.arguments.view};
    advice_report(&advice, &document);
    return write_document(&operand.arguments, &document);
}

static const struct command advise_command = {
    .name = "advise",
    .summary = "What to change, with each change simulated again",
    .help = "usage: objgrind advise [OPTIONS] [TRACE | -- PROGRAM...]\n\n"
            "Proposes changes of layout and of loop order, simulates each on the whole run, and\n"
            "lists those that gain, best first, with the misses before and "
            "after.\n\n" TRACE_OPERAND_HELP "\n" COMMON_OPTIONS_HELP "\n"
            "  objgrind advise -- ./app input.dat\n"
            "  objgrind advise objgrind.trace.1234 --machine=cluster.xml\n",
    .run = run_advise,
};
REGISTER_COMMAND(advise_command);
