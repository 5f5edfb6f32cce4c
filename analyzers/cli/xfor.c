#include "analyzers/cli/command.h"
#include "analyzers/cli/common.h"
#include "analyzers/xfor/order.h"
#include "analyzers/xfor/translate.h"

static struct error *write_text(const void *what, FILE *stream)
{
    const struct xfor_output *output = what;
    fwrite(output->text.items, 1, output->text.count, stream);
    return NULL;
}

static struct error *write_translation(const struct arguments *arguments,
                                       const struct xfor_source *source, bool is_compact)
{
    CLEANUP(output_deinit) struct xfor_output output = {0};
    TRY(xfor_translate(source, is_compact, &output));
    return write_output(arguments, write_text, &output);
}

static struct error *run_xfor(int argc, char **argv, int *exit_status)
{
    (void)exit_status;
    bool wants_order = false, is_compact = false;
    AUTO_FREE option_values settings = {0};
    const struct command_option own[] = {{"order", .flag = &wants_order},
                                         {"set", .each = &settings},
                                         {"compact", .flag = &is_compact},
                                         {0}};
    struct arguments arguments;
    TRY(parse_arguments(argc, argv, own, &arguments));
    if (arguments.operand_count != 1)
        return error_new("usage: objgrind xfor IN.c -o OUT.c");
    if (!wants_order && (settings.count || arguments.view.top || arguments.view.format))
        return error_new("--set, --top and formats other than C apply only to --order");
    CLEANUP(xfor_source_deinit) struct xfor_source source = {0};
    TRY(xfor_source_read(&source, arguments.operands[0]));
    if (!wants_order)
        return write_translation(&arguments, &source, is_compact);
    CLEANUP(document_deinit) struct document document = {.view = arguments.view};
    TRY(xfor_order(&source, settings.items, settings.count, &document));
    return write_document(&arguments, &document);
}

static const struct command xfor_command = {
    .name = "xfor",
    .summary = "C with xfor loops to plain C",
    .help = "usage: objgrind xfor [--compact] IN.c [-o OUT.c]\n"
            "       objgrind xfor --order [--set=NAME=VALUE]... [OPTIONS] IN.c\n\n"
            "An xfor runs several loops as one. Iteration n of each runs at position\n"
            "offset + grain * n, and label k marks the statements of the k-th loop:\n\n"
            "  xfor (int i = 0, j = 1; i < n, j < n; i++, j++; 1, 1; 0, 1) {\n"
            "      0: a[i] = f(i);    /* inits; tests; steps; grains; offsets */\n"
            "      1: b[j] = a[j] - a[j - 1];\n"
            "  }\n\n"
            "  --compact          keep guards inside loops, rather than copy statements\n"
            "  --order            list the statements in the order in which they run\n"
            "  --set=NAME=VALUE   the value of an invariant, for --order\n" COMMON_OPTIONS_HELP
            "\nExamples:\n"
            "  objgrind xfor kernel.c -o plain.c && cc -O2 plain.c\n"
            "  objgrind xfor --order --set=n=4 kernel.c\n",
    .run = run_xfor,
};
REGISTER_COMMAND(xfor_command);
