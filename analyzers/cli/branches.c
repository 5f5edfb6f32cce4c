#include "analyzers/branches/branches.h"
#include "analyzers/cli/command.h"
#include "analyzers/cli/common.h"

static struct error *run_branches(int argc, char **argv, int *exit_status)
{
    (void)exit_status;
    return report_on_profile(argc, argv, branches_report);
}

static const struct command branches_command = {
    .name = "branches",
    .summary = "Branches and their mispredictions, block counts, coverage",
    .help = "usage: objgrind branches [OPTIONS] [PROFILE]\n\n"
            "Any run counts branches. Mispredictions need a run with --branch-sim=yes; taken\n"
            "counts, basic blocks and coverage need --collect-jumps=yes.\n"
            "With no PROFILE it reads the newest objgrind.out.* in this folder.\n"
            "\n" FILTER_OPTIONS_HELP COMMON_OPTIONS_HELP "\nExamples:\n"
            "  objgrind run --branch-sim=yes --collect-jumps=yes -- ./app\n"
            "  objgrind branches\n"
            "  objgrind branches --format=csv --table=coverage\n",
    .run = run_branches,
};
REGISTER_COMMAND(branches_command);
