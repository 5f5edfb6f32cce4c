#include "analyzers/cli/command.h"
#include "analyzers/cli/common.h"
#include "analyzers/split/report.h"

static struct error *run_split(int argc, char **argv, int *exit_status)
{
    (void)exit_status;
    return report_on_profile(argc, argv, split_report);
}

static const struct command split_command = {
    .name = "split",
    .summary = "Which fields are used together",
    .help =
        "usage: objgrind split [OPTIONS] [PROFILE]\n\n"
        "Each struct's layout with its heat, the affinities of its fields, their groups, and a\n"
        "declaration for each group. Counts are estimates, unless the run had --detail=yes.\n"
        "With no PROFILE it reads the newest objgrind.out.* in this folder.\n"
        "\n" FILTER_OPTIONS_HELP COMMON_OPTIONS_HELP "\nExamples:\n"
        "  objgrind split\n"
        "  objgrind split --format=csv --table=structs.fields\n",
    .run = run_split,
};
REGISTER_COMMAND(split_command);
