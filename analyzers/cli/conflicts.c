#include "analyzers/conflicts/conflicts.h"
#include "analyzers/cli/command.h"
#include "analyzers/cli/common.h"

static struct error *run_conflicts(int argc, char **argv, int *exit_status)
{
    (void)exit_status;
    return report_on_profile(argc, argv, conflicts_report);
}

static const struct command conflicts_command = {
    .name = "conflicts",
    .summary = "Which loops suffer conflicts, and who evicts whom",
    .help = "usage: objgrind conflicts [OPTIONS] [PROFILE]\n\n"
            "For each loop and object: the miss classes, re-conflict distances, set pressure,\n"
            "stride, line use and evictors. All but the classes are estimates, unless the run had\n"
            "--detail=yes. A sampled profile is judged by its distances alone, as CCProf does.\n"
            "With no PROFILE it reads the newest objgrind.out.* in this folder.\n"
            "\n" FILTER_OPTIONS_HELP COMMON_OPTIONS_HELP "\nExamples:\n"
            "  objgrind conflicts\n"
            "  objgrind conflicts --format=csv --table=loops.evictions\n",
    .run = run_conflicts,
};
REGISTER_COMMAND(conflicts_command);
