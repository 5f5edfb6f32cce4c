#include "analyzers/values/values.h"
#include "analyzers/cli/command.h"
#include "analyzers/cli/common.h"

static struct error *run_values(int argc, char **argv, int *exit_status)
{
    (void)exit_status;
    return report_on_profile(argc, argv, values_report);
}

static const struct command values_command = {
    .name = "values",
    .summary = "Invariant values, and wasted loads and stores",
    .help = "usage: objgrind values [OPTIONS] [PROFILE]\n\n"
            "From a run with --values=yes: loads and integer arguments that hardly vary, dead and\n"
            "silent stores, redundant loads, and what is worth inlining or specialising.\n"
            "With no PROFILE it reads the newest objgrind.out.* in this folder.\n"
            "\n" FILTER_OPTIONS_HELP COMMON_OPTIONS_HELP "\nExamples:\n"
            "  objgrind run --values=yes -- ./app\n"
            "  objgrind values\n"
            "  objgrind values --format=csv --table=waste\n",
    .run = run_values,
};
REGISTER_COMMAND(values_command);
