/* `objgrind validate`: a simulation against a sampled run. */
#include "analyzers/cli/command.h"
#include "analyzers/cli/common.h"
#include "analyzers/validate/report.h"
#include "objgrind/profile/sampling.h"

static struct error *run_validate(int argc, char **argv, int *exit_status)
{
    (void)exit_status;
    struct arguments arguments;
    TRY(parse_arguments(argc, argv, NULL, &arguments));
    if (arguments.operand_count != 2)
        return error_new("usage: objgrind validate [OPTIONS] SIMULATED SAMPLED");
    CLEANUP(profile_deinit) struct profile first = {0};
    CLEANUP(profile_deinit) struct profile second = {0};
    TRY(read_two_profiles(&arguments, &first, &second));
    CLEANUP(document_deinit) struct document document = {.view = arguments.view};
    bool is_swapped = profile_is_sampled(&first);
    TRY(validate_report(is_swapped ? &second : &first, is_swapped ? &first : &second, &document));
    return write_document(&arguments, &document);
}

static const struct command validate_command = {
    .name = "validate",
    .summary = "Where a simulation and a sampled run agree",
    .help =
        "usage: objgrind validate [OPTIONS] SIMULATED SAMPLED\n\n"
        "Compares each object's and loop's share, their ranks and the totals, and gives a likely\n"
        "cause for each difference. The two profiles may come in either "
        "order.\n\n" COMMON_OPTIONS_HELP "\nExamples:\n"
        "  objgrind run --objgrind-out-file=simulated -- ./app\n"
        "  objgrind sample --objgrind-out-file=sampled -- ./app\n"
        "  objgrind validate simulated sampled\n",
    .run = run_validate,
};
REGISTER_COMMAND(validate_command);
