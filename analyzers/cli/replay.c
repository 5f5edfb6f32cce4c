/* `objgrind replay`: the profile of a trace. */
#include <unistd.h>

#include "analyzers/cli/command.h"
#include "analyzers/cli/new_profile.h"
#include "analyzers/cli/result_files.h"
#include "analyzers/cli/trace_operand.h"
#include "objgrind/replay/dump.h"
#include "objgrind/replay/stated.h"

struct request {
    struct trace_operand operand;
    option_values paddings, shifts;
    unsigned dump; /* An enum dump_format, or NO_INDEX */
    VECTOR(struct stated_change) stated;
    struct survey survey; /* Only if there are changes */
    layout_changes changes;
};

static void request_deinit(struct request *request)
{
    vector_free(&request->changes);
    survey_deinit(&request->survey);
    vector_free(&request->stated);
    vector_free(&request->shifts);
    vector_free(&request->paddings);
    trace_operand_deinit(&request->operand);
}

static struct error *parse_request(int argc, char **argv, struct request *request)
{
    static const char *const dumps[] = {[DUMP_TEXT] = "text", [DUMP_DINERO] = "dinero", NULL};
    const struct command_option own[] = {{"pad", .each = &request->paddings},
                                         {"shift", .each = &request->shifts},
                                         {"dump", .choice = &request->dump, .choices = dumps},
                                         {0}};
    TRY(parse_trace_arguments(argc, argv, own, &request->operand));
    vector_resize(&request->stated, request->paddings.count + request->shifts.count);
    struct stated_change *stated = request->stated.items;
    vector_for_each (text, &request->paddings)
        TRY(error_wrap(parse_padding(*text, stated++), "--pad=%s", *text));
    vector_for_each (text, &request->shifts)
        TRY(error_wrap(parse_shift(*text, stated++), "--shift=%s", *text));
    if (request->dump == NO_INDEX)
        return NULL;
    request->operand.answer_is_data = true;
    return request->operand.arguments.names_format ? error_new("--format cannot go with --dump")
                                                   : NULL;
}

static struct error *resolve_changes(struct request *request)
{
    if (request->stated.count)
        TRY(survey_take(&request->survey, &request->operand.replay));
    vector_for_each (stated, &request->stated)
        TRY(resolve_change(&request->survey, stated, &request->changes));
    return NULL;
}

static struct stage *after_changes(const struct request *request, struct stage *last)
{
    return request->changes.count ? layout_stage_new(&request->survey, &request->changes, last)
                                  : last;
}

static struct error *write_dump(const void *what, FILE *stream)
{
    const struct request *request = what;
    struct stage *first = after_changes(request, dump_stage_new(request->dump, stream));
    struct error *error = replay_run(&request->operand.replay, first);
    stages_free(first);
    return error;
}

static struct error *simulate(const struct request *request, struct profile *profile)
{
    const struct replay *replay = &request->operand.replay;
    struct stage *engine = engine_stage_new(&replay->options),
                 *first = after_changes(request, engine);
    if (first != engine)
        layout_announce(first, engine_of_stage(engine));
    struct error *error = replay_run(replay, first);
    if (!error)
        replay_profile(replay, engine, profile);
    if (first != engine)
        layout_describe(first, profile);
    stages_free(first);
    return error;
}

static struct error *write_profile(const struct request *request)
{
    CLEANUP(result_files_deinit)
    struct result_files files = {.pattern = request->operand.replay.options.out_file,
                                 .pid = getpid()};
    TRY(result_files_check(&files));
    CLEANUP(profile_deinit) struct profile profile = {0};
    TRY(simulate(request, &profile));
    TRY(result_files_write(&files, &profile));
    return show_new_profile(&request->operand.arguments, &profile, files.path, stdout);
}

static struct error *run_replay(int argc, char **argv, int *exit_status)
{
    (void)exit_status;
    CLEANUP(request_deinit) struct request request = {.dump = NO_INDEX};
    TRY(parse_request(argc, argv, &request));
    TRY(open_trace_operand(&request.operand));
    TRY(resolve_changes(&request));
    return request.dump == NO_INDEX
               ? write_profile(&request)
               : write_output(&request.operand.arguments, write_dump, &request);
}

static const struct command replay_command = {
    .name = "replay",
    .summary = "The profile of a trace, under other caches or another layout",
    .help =
        "usage: objgrind replay [OPTIONS] [TRACE | -- PROGRAM...]\n\n"
        "Simulates a trace again, writes a profile and its callgrind files as a run does, and\n"
        "prints a summary; or, with --format, --top or -o, the report.\n\n" TRACE_OPERAND_HELP "\n"
        "  --pad=OBJECT:BYTES[/ROW]  add BYTES to each row, of ROW bytes or as its type says\n"
        "  --shift=OBJECT:BYTES      begin the object BYTES later\n"
        "  --dump=text|dinero        print every access, and simulate nothing\n" COMMON_OPTIONS_HELP
        "\nExamples:\n"
        "  objgrind replay objgrind.trace.1234 --D1=48K,12,64 --L2=2M,16,64\n"
        "  objgrind replay --pad=u:64 --pad=v:64 --objgrind-out-file=padded\n"
        "  objgrind replay --dump=dinero | dineroIV -l1-dsize 32k -l1-dbsize 64\n",
    .run = run_replay,
};
REGISTER_COMMAND(replay_command);
