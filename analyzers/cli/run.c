/* `objgrind run`: profiles a program. */
#include "analyzers/cli/command.h"
#include "analyzers/cli/valgrind.h"
#include "objgrind/stream/usage.h"

static struct error *run_program(int argc, char **argv, int *exit_status)
{
    (void)exit_status;
    for (int i = 1; i < argc; i++) {
        if (argv[i][0] != '-')
            return exec_valgrind(argv + 1);
    }
    return error_new("no program given; try `objgrind run -- ./app`");
}

static const struct command run_command = {
    .name = "run",
    .summary = "Profile a program, as `valgrind --tool=objgrind` does",
    .help = "usage: objgrind run [OPTIONS] -- PROGRAM [ARGUMENTS]\n\n"
            "Simulates the caches, and writes objgrind.out.PID, callgrind.out.PID.code and\n"
            "callgrind.out.PID.data. The program's output and exit status are its own.\n\n"
            "Options, besides Valgrind's own such as -q and --trace-children=yes:\n" RECORDING_USAGE
            "\nExamples:\n"
            "  objgrind run -- ./app input.dat\n"
            "  objgrind run --toggle-collect=solve --LL=8M,16,64 -- ./app\n",
    .run = run_program,
};
REGISTER_COMMAND(run_command);
