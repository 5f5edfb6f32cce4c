/*
 * For a command that reads a trace, or `-- ./app` in its place:
 *
 *     CLEANUP(trace_operand_deinit) struct trace_operand operand = {0};
 *     TRY(parse_trace_arguments(argc, argv, own, &operand));
 *     TRY(open_trace_operand(&operand));
 *     ... operand.replay, operand.arguments ...
 */
#pragma once

#include "analyzers/cli/common.h"
#include "objgrind/replay/replay.h"
#include "objgrind/stream/usage.h"

/* For a command's help. */
#define TRACE_OPERAND_HELP                                                                         \
    "With no TRACE it reads the newest objgrind.trace.* in this folder. With `-- PROGRAM` it\n"    \
    "runs the program once, and keeps no trace. The options of `objgrind run`, such as\n"          \
    "--D1=32K,8,64 or --machine=FILE, replace those that the trace was recorded with.\n"

struct trace_operand {
    struct arguments arguments;
    bool answer_is_data; /* Whatever the format. Set it before the trace is opened */
    option_values run_options;
    struct replay replay;
};

/* As parse_arguments, and also takes the options of `objgrind run`. */
MUST_CHECK struct error *parse_trace_arguments(int argc, char **argv,
                                               const struct command_option *own,
                                               struct trace_operand *operand);
/* Opens the trace that is named, or the newest, or one that it makes by running the program. */
MUST_CHECK struct error *open_trace_operand(struct trace_operand *operand);
void trace_operand_deinit(struct trace_operand *operand);
