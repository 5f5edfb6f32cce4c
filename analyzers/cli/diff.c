#include "analyzers/diff/diff.h"
#include "analyzers/cli/command.h"
#include "analyzers/cli/common.h"

/* What a filter names may have come or gone. */
static struct error *narrow_both(const struct profile_filter *filter, struct profile *old,
                                 struct profile *new)
{
    struct error *lacks = filter_check(filter, old);
    if (lacks) {
        error_free(lacks);
        TRY(filter_check(filter, new));
    }
    profile_narrow(old, filter);
    profile_narrow(new, filter);
    return NULL;
}

static struct error *run_diff(int argc, char **argv, int *exit_status)
{
    AUTO_FREE option_values limits = {0};
    CLEANUP(arguments_deinit) struct arguments arguments = {0};
    const struct command_option own[] = {
        {"fail-above", .each = &limits}, FILTER_OPTIONS(&arguments), {0}};
    TRY(parse_arguments(argc, argv, own, &arguments));
    if (arguments.operand_count != 2)
        return error_new("usage: objgrind diff [OPTIONS] OLD NEW");
    CLEANUP(gate_deinit) struct gate gate = {0};
    vector_for_each (limit, &limits)
        TRY(error_wrap(gate_add_limit(&gate, *limit), "--fail-above"));
    if (limits.count && !arguments.names_format && arguments.view.format == FORMAT_TEXT)
        arguments.view.format = FORMAT_MARKDOWN;

    CLEANUP(profile_deinit) struct profile old = {0};
    CLEANUP(profile_deinit) struct profile new = {0};
    TRY(read_two_profiles(&arguments, &old, &new));
    TRY(narrow_both(&arguments.filter, &old, &new));
    CLEANUP(document_deinit) struct document document = {.view = arguments.view};
    TRY(diff_report(&old, &new, &gate, &document));
    TRY(write_document(&arguments, &document));
    if (gate.failures) {
        fflush(stdout);
        fprintf(stderr, "objgrind: %u of %zu limits failed\n", gate.failures, limits.count);
        *exit_status = EXIT_CHECK_FAILED;
    }
    return NULL;
}

static const struct command diff_command = {
    .name = "diff",
    .summary = "What changed between two profiles",
    .help =
        "usage: objgrind diff [OPTIONS] OLD NEW\n\n"
        "Compares totals, objects, loops and functions, and judges locality, branches,\n"
        "instructions, stalls and vectorisation.\n\n"
        "  --fail-above=EVENT:P%  exit with 1 if the event's total grew by more than P%. May be\n"
        "                     repeated, and makes Markdown the default. D1m, D2m and DLm are a\n"
        "                     level's read and write misses together\n" FILTER_OPTIONS_HELP
            COMMON_OPTIONS_HELP "\nExamples:\n"
        "  objgrind diff before.profile after.profile\n"
        "  objgrind diff main.profile branch.profile --fail-above=D1m:2% --fail-above=Ir:5%\n",
    .run = run_diff,
};
REGISTER_COMMAND(diff_command);
