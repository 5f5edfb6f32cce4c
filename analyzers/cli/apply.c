/* objgrind apply: runs a program natively under a plan. */
#include <unistd.h>

#include "analyzers/cli/command.h"
#include "analyzers/cli/common.h"
#include "analyzers/cli/terminal.h"
#include "analyzers/cli/valgrind.h"
#include "objgrind/base/child.h"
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
    AUTO_FREE char *library = xformat("%s/objgrind-apply.so", folder);
    /* By path, since launchers close the descriptors that they do not know. */
    AUTO_FREE char *table = xformat("/proc/%d/fd/%d", getpid(), compiled->file);
    preload_library(library);
    setenv(TABLE_VARIABLE, table, 1);
    return NULL;
}

static struct error *start_program(const void *program)
{
    return exec_command(program);
}

static struct error *run_program(char **program, int *exit_status)
{
    CLEANUP(child_deinit) struct child child = {0};
    TRY(child_hold(&child, start_program, program));
    pass_signals_to(&child);
    TRY(child_release(&child));
    child_wait(&child);
    *exit_status = exit_status_of(child.status);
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
