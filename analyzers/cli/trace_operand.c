#include "analyzers/cli/trace_operand.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "analyzers/cli/command.h"
#include "analyzers/cli/terminal.h"
#include "analyzers/cli/valgrind.h"
#include "objgrind/base/child.h"
#include "objgrind/base/output_file.h"

static bool is_run_option(const char *argument)
{
    AUTO_FREE char *entry = xformat("\n    %.*s=", (int)strcspn(argument, "="), argument);
    return strncmp(argument, "--", 2) == 0 && strstr("\n" RECORDING_USAGE, entry);
}

struct error *parse_trace_arguments(int argc, char **argv, const struct command_option *own,
                                    struct trace_operand *operand)
{
    CLEANUP(engine_options_deinit) struct engine_options checked = {0};
    int kept = 1;
    bool in_program = false;
    for (int i = 1; i < argc; i++) {
        in_program |= strcmp(argv[i], "--") == 0;
        if (in_program || !is_run_option(argv[i])) {
            argv[kept++] = argv[i];
            continue;
        }
        TRY(engine_options_parse(&checked, argv[i]));
        vector_push(&operand->run_options, argv[i]);
    }
    if (checked.tracing)
        return error_new("--trace is an option of `objgrind run` alone");
    argv[kept] = NULL;
    TRY(parse_arguments(kept, argv, own, &operand->arguments));
    const struct arguments *arguments = &operand->arguments;
    if (arguments->program && !*arguments->program)
        return error_new("no program follows `--`");
    if (arguments->program ? arguments->program != arguments->operands
                           : arguments->operand_count > 1)
        return error_new("name one trace, or a program after `--`");
    return NULL;
}

struct launch {
    const struct trace_operand *operand;
    const char *folder;
};

static struct error *start_recorder(const void *context)
{
    const struct launch *launch = context;
    const struct trace_operand *operand = launch->operand;
    const struct arguments *arguments = &operand->arguments;
    /* The program's own output would spoil an answer that is meant for another program. */
    if (!arguments->output &&
        (operand->answer_is_data || arguments->view.plot.format != PICTURE_TEXT ||
         arguments->view.format != FORMAT_TEXT))
        dup2(STDERR_FILENO, STDOUT_FILENO);
    AUTO_VECTOR(const char *, command);
    vector_push(&command, "-q");
    vector_for_each (option, &operand->run_options)
        vector_push(&command, *option);
    AUTO_FREE char *out_file = xformat("--objgrind-out-file=%s/objgrind.out.%%p", launch->folder);
    vector_push(&command, out_file);
    vector_push(&command, "--trace=only");
    vector_push(&command, "--");
    for (char **word = arguments->program; *word; word++)
        vector_push(&command, *word);
    vector_push(&command, NULL);
    return exec_valgrind((char **)command.items);
}

/* A signal ends the program, and what it did until then is still used. */
static struct error *run_recorder(struct child *recorder, const struct launch *launch)
{
    prctl(PR_SET_CHILD_SUBREAPER, 1); /* Makes the engine a child of ours */
    TRY(child_hold(recorder, start_recorder, launch));
    pass_signals_to(recorder);
    struct error *error = child_release(recorder);
    child_wait(recorder);
    stop_passing_signals();
    return error;
}

static void show_passes(double share_done)
{
    static _Atomic unsigned passes_done;
    char work[32];
    passes_done += share_done >= 1;
    snprintf(work, sizeof(work), "Simulating, pass %u", passes_done + 1);
    show_progress(work, share_done);
}

static struct error *open_path(struct trace_operand *operand, const char *path)
{
    if (!operand->answer_is_data)
        operand->replay.on_progress = show_passes;
    return replay_open(&operand->replay, path, operand->run_options.items,
                       operand->run_options.count);
}

static struct error *record_in(struct trace_operand *operand, const char *folder)
{
    const char *program = *operand->arguments.program;
    fflush(NULL);
    CLEANUP(child_deinit) struct child recorder = {0};
    TRY(run_recorder(&recorder, &(struct launch){operand, folder}));
    int status = recorder.status;
    AUTO_FREE char *path = xformat("%s/objgrind.trace.%d", folder, recorder.pid);
    /* A killed recorder has not waited for its engine to finish the trace. */
    while (WIFSIGNALED(status) && access(path, F_OK) != 0 && wait(NULL) > 0) {
    }
    if (access(path, F_OK) != 0)
        return error_new("%s left no trace", program);
    if (status)
        fprintf(stderr, "objgrind: warning: %s ended with %s %d\n", program,
                WIFEXITED(status) ? "status" : "signal",
                WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status));
    return open_path(operand, path);
}

/* In the current folder, where a run's own trace would be: /tmp is often small, or in memory. */
static struct error *record_program(struct trace_operand *operand)
{
    char folder[] = ".objgrind.XXXXXX";
    if (!mkdtemp(folder))
        return error_errno("cannot write a trace in this folder");
    struct error *error = record_in(operand, folder);
    remove_folder(folder);
    return error;
}

struct error *open_trace_operand(struct trace_operand *operand)
{
    if (operand->arguments.program)
        return record_program(operand);
    if (operand->arguments.operand_count)
        return open_path(operand, operand->arguments.operands[0]);
    AUTO_FREE char *newest = find_newest("objgrind.trace*", is_trace_file);
    return newest ? open_path(operand, newest)
                  : error_new("this folder has no trace objgrind.trace.*; name one, or a program "
                              "after `--`");
}

void trace_operand_deinit(struct trace_operand *operand)
{
    replay_close(&operand->replay);
    vector_free(&operand->run_options);
    arguments_deinit(&operand->arguments);
}
