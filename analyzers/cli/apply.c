/* objgrind apply: runs a program natively under a plan. */
#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "analyzers/cli/command.h"
#include "analyzers/cli/common.h"
#include "analyzers/cli/terminal.h"
#include "analyzers/cli/valgrind.h"
#include "placement/apply/apply_report.h"
#include "placement/solver/plan.h"
#include "placement/solver/topology.h"

static struct error *set_nodes(struct memories *memories, const char *request)
{
    const char *equals = strrchr(request, '=');
    if (!equals || !is_node_list(equals + 1))
        return error_new("'%s' is not MEMORY=NODES, such as HBM=4-7", request);
    AUTO_FREE char *name = xformat("%.*s", (int)(equals - request), request);
    unsigned index;
    TRY(memories_find(memories, name, &index));
    memories->list[index].nodes = equals + 1;
    return NULL;
}

/* The allocator goes first, and passes on to any that the user preloads. */
static struct error *prepare_environment(const struct compiled_plan *compiled)
{
    AUTO_FREE char *folder = NULL;
    TRY(find_tool_folder(&folder));
    const char *others = getenv("LD_PRELOAD");
    AUTO_FREE char *preload =
        xformat("%s/objgrind-apply.so%s%s", folder, others ? ":" : "", others ?: "");
    /* By path, since launchers close the descriptors that they do not know. */
    AUTO_FREE char *table = xformat("/proc/%d/fd/%d", getpid(), compiled->file);
    setenv("LD_PRELOAD", preload, 1);
    setenv(TABLE_VARIABLE, table, 1);
    return NULL;
}

/* Passes on the signals that are sent to this process. A terminal's reach the program anyway. */
static int wait_passing_signals(pid_t program, const sigset_t *signals)
{
    int status;
    while (waitpid(program, &status, WNOHANG) == 0) {
        siginfo_t signal;
        if (sigwaitinfo(signals, &signal) > 0 && signal.si_signo != SIGCHLD &&
            signal.si_code <= 0 && signal.si_pid != program)
            kill(program, signal.si_signo);
    }
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

static struct error *run_program(char **program, int *exit_status)
{
    static const int awaited[] = {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
    sigset_t signals, before;
    sigemptyset(&signals);
    for (size_t i = 0; i < ARRAY_SIZE(awaited); i++)
        sigaddset(&signals, awaited[i]);
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &signals, &before);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &before);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    pid_t child;
    int failure = posix_spawnp(&child, program[0], NULL, &attributes, program, environ);
    posix_spawnattr_destroy(&attributes);
    if (failure)
        return error_new("cannot run %s: %s", program[0], strerror(failure));
    *exit_status = wait_passing_signals(child, &signals);
    return NULL;
}

static struct error *run(int argc, char **argv, int *exit_status)
{
    AUTO_FREE option_values nodes = {0};
    const struct command_option options[] = {{"node", .each = &nodes}, {0}};
    struct arguments arguments;
    TRY(parse_arguments(argc, argv, options, &arguments));
    if (arguments.program != arguments.operands + 1 || !arguments.program[0])
        return error_new("give one plan and a program: `objgrind apply app.plan -- ./app`");
    CLEANUP(problem_deinit) struct problem plan = {0};
    TRY(plan_read(&plan, arguments.operands[0]));
    vector_for_each (request, &nodes)
        TRY(error_wrap(set_nodes(&plan.memories, *request), "--node"));

    CLEANUP(compiled_plan_deinit) struct compiled_plan compiled = {0};
    TRY(plan_compile(&compiled, &plan, arguments.program[0]));
    TRY(prepare_environment(&compiled));
    TRY(run_program(arguments.program, exit_status));
    TRY(error_wrap(check_applied(&compiled, &plan), "%s", arguments.operands[0]));

    CLEANUP(document_deinit)
    struct document document = {.view = arguments.view, .title = "Applied plan"};
    if (!arguments.output)
        fit_view_to_stream(&document.view, stderr);
    report_applied(&document, &compiled, &plan);
    return arguments.output ? write_document(&arguments, &document)
                            : document_render(&document, stderr);
}

static const struct command apply = {
    .name = "apply",
    .summary = "Run a program natively under a plan",
    .help = "usage: objgrind apply PLAN [OPTIONS] -- PROGRAM [ARGUMENTS]\n"
            "\n"
            "Preloads an allocator that binds the plan's objects to their NUMA nodes, or shifts\n"
            "them out of each other's cache sets. The program needs no rebuild, and its output\n"
            "and exit status are its own. What matched, and where the pages really were, goes\n"
            "to standard error unless -o is given.\n"
            "\n"
            "  --node=MEMORY=NODES\n"
            "                     the nodes of a memory on this host, such as "
            "HBM=4-7\n" COMMON_OPTIONS_HELP "\nExamples:\n"
            "  objgrind apply app.plan -- ./app input.dat\n"
            "  objgrind apply app.plan --node=HBM=2,3 -o applied.json -- mpirun -n 4 ./app\n",
    .run = run,
};
REGISTER_COMMAND(apply);
