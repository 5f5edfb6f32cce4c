#include "analyzers/advise/advise.h"
#include "analyzers/cli/command.h"
#include "analyzers/cli/trace_operand.h"
#include "objgrind/base/output_file.h"
#include "placement/solver/shift_plan.h"

static struct error *write_plan(struct output_file *plan, struct advice *advice,
                                struct document *document)
{
    size_t shifted, unshifted;
    shift_plan_write(&advice->survey, &advice->gains, plan->stream, &shifted, &unshifted);
    document_paragraph(document, "Objects that `objgrind apply %s` shifts: %zu.%s", plan->path,
                       shifted, unshifted ? " Those that are not on the heap need an edit." : "");
    document_value(document, "shifted_objects", cell_count(shifted));
    return output_file_commit(plan);
}

static struct error *run_advise(int argc, char **argv, int *exit_status)
{
    (void)exit_status;
    CLEANUP(trace_operand_deinit) struct trace_operand operand = {0};
    const char *path = NULL;
    const struct command_option own[] = {
        {"plan", .text = &path}, FILTER_OPTIONS(&operand.arguments), {0}};
    TRY(parse_trace_arguments(argc, argv, own, &operand));
    TRY(check_are_distinct((const char *[]){path, operand.arguments.output}, 2));
    CLEANUP(output_file_deinit) struct output_file plan = {0};
    if (path)
        TRY(open_answer_file(&operand.arguments, path, &plan));
    TRY(open_trace_operand(&operand));
    CLEANUP(advice_deinit) struct advice advice = {0};
    TRY(advice_find(&advice, &operand.replay, &operand.arguments.filter));
    CLEANUP(document_deinit) struct document document = {.view = operand.arguments.view};
    advice_report(&advice, &document);
    if (path)
        TRY(write_plan(&plan, &advice, &document));
    return write_document(&operand.arguments, &document);
}

static const struct command advise_command = {
    .name = "advise",
    .summary = "What to change, with each change simulated again",
    .help =
        "usage: objgrind advise [OPTIONS] [TRACE | -- PROGRAM...]\n\n"
        "Proposes changes of layout and of loop order, simulates each on the whole run, and\n"
        "lists those that gain, best first, with the misses before and "
        "after.\n\n" TRACE_OPERAND_HELP "\n"
        "  --plan=FILE        write the shifts as a plan for `objgrind apply`\n" FILTER_OPTIONS_HELP
            COMMON_OPTIONS_HELP "\nExamples:\n"
        "  objgrind advise -- ./app input.dat\n"
        "  objgrind advise objgrind.trace.1234 --machine=cluster.xml\n",
    .run = run_advise,
};
REGISTER_COMMAND(advise_command);
