/* `objgrind replay`: the profile of a trace. */
#include <unistd.h>

#include "analyzers/cli/command.h"
#include "analyzers/cli/result_files.h"
#include "analyzers/cli/trace_operand.h"
#include "analyzers/summary/brief.h"
#include "analyzers/summary/report.h"

static struct error *show(const struct arguments *arguments, const struct profile *profile,
                          const char *path)
{
    if (!arguments->output && arguments->view.format == FORMAT_TEXT && !arguments->view.top) {
        AUTO_FREE char *brief = summary_brief(profile);
        printf("%s\nFor the rest: objgrind report %s\n", brief, path);
        return NULL;
    }
    CLEANUP(document_deinit) struct document document = {.view = arguments->view};
    summary_report(profile, &document);
    return write_document(arguments, &document);
}

static struct error *write_profile(const struct trace_operand *operand)
{
    const struct replay *replay = &operand->replay;
    CLEANUP(result_files_deinit)
    struct result_files files = {.pattern = replay->options.out_file, .pid = getpid()};
    TRY(result_files_check(&files));
    CLEANUP(profile_deinit) struct profile profile = {0};
    struct stage *engine = engine_stage_new(&replay->options);
    struct error *error = replay_run(replay, engine);
    if (!error)
        replay_profile(replay, engine, &profile);
    stages_free(engine);
    TRY(error);
    TRY(result_files_write(&files, &profile));
    return show(&operand->arguments, &profile, files.path);
}

static struct error *run_replay(int argc, char **argv, int *exit_status)
{
    (void)exit_status;
    CLEANUP(trace_operand_deinit) struct trace_operand operand = {0};
    TRY(parse_trace_arguments(argc, argv, NULL, &operand));
    TRY(open_trace_operand(&operand));
    return write_profile(&operand);
}

static const struct command replay_command = {
    .name = "replay",
    .summary = "The profile of a trace, under other caches or another layout",
    .help = "usage: objgrind replay [OPTIONS] [TRACE | -- PROGRAM...]\n\n" TRACE_OPERAND_HELP,
    .run = run_replay,
};
REGISTER_COMMAND(replay_command);
