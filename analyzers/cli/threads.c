#include "analyzers/threads/threads.h"
#include "analyzers/cli/command.h"
#include "analyzers/cli/trace_operand.h"
#include "analyzers/summary/report.h"

static struct error *report_on_trace(struct trace_operand *operand, bool lists_all,
                                     struct document *document)
{
    CLEANUP(profile_deinit) struct profile alone = {0};
    CLEANUP(profile_deinit) struct profile together = {0};
    unsigned siblings;
    TRY(open_trace_operand(operand));
    operand->replay.options.threads_share_caches = false;
    TRY(smt_simulate(&operand->replay, &alone, &together, &siblings));
    const struct profile_filter *filter = &operand->arguments.filter;
    TRY(filter_check(filter, &alone));
    profile_narrow(&alone, filter);
    profile_narrow(&together, filter);
    summary_add_opening(document, &alone);
    threads_report(&alone, lists_all, document);
    smt_report(&alone, &together, siblings, document);
    return NULL;
}

static struct error *run_threads(int argc, char **argv, int *exit_status)
{
    (void)exit_status;
    CLEANUP(trace_operand_deinit) struct trace_operand operand = {0};
    bool lists_all = false;
    const struct command_option own[] = {
        {"all", .flag = &lists_all}, FILTER_OPTIONS(&operand.arguments), {0}};
    TRY(parse_trace_arguments(argc, argv, own, &operand));
    const struct arguments *arguments = &operand.arguments;
    CLEANUP(document_deinit) struct document document = {.view = arguments->view};
    CLEANUP(profile_deinit) struct profile profile = {0};
    if (arguments->program || (arguments->operand_count && is_trace_file(arguments->operands[0]))) {
        TRY(report_on_trace(&operand, lists_all, &document));
    } else if (operand.run_options.count) {
        return error_new("%s needs a trace, or a program after `--`", operand.run_options.items[0]);
    } else {
        TRY(read_profile_operand(arguments, &profile));
        summary_add_opening(&document, &profile);
        threads_report(&profile, lists_all, &document);
    }
    return write_document(arguments, &document);
}

static const struct command threads_command = {
    .name = "threads",
    .summary = "False and true sharing, and locality between threads",
    .help =
        "usage: objgrind threads [OPTIONS] [PROFILE | TRACE | -- PROGRAM...]\n\n"
        "False and true sharing by object, field, line and pair of threads; who reads whose\n"
        "writes; each thread's range in each object; and pages that another thread touched\n"
        "first. A trace or a program is also simulated with two threads on each core, or as\n"
        "many as --smt=N says, and takes the other options of `objgrind run`.\n"
        "With no operand it reads the newest objgrind.out.* in this folder.\n\n"
        "  --all              also list sharing that is too rare to matter\n" FILTER_OPTIONS_HELP
            COMMON_OPTIONS_HELP "\nExamples:\n"
        "  objgrind threads\n"
        "  OMP_NUM_THREADS=64 objgrind threads --machine=cluster.xml -- ./app\n",
    .run = run_threads,
};
REGISTER_COMMAND(threads_command);
