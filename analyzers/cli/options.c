/* The command line, through getopt_long. */
#include <getopt.h>

#include "analyzers/cli/common.h"
#include "analyzers/cli/plot.h"
#include "analyzers/cli/spelling.h"
#include "analyzers/cli/terminal.h"
#include "objgrind/base/quantity.h"

enum {
    OPERAND = 1,       /* What getopt_long returns for one */
    FIRST_OPTION = 256 /* It returns this plus the option's index */
};

static const char *const format_names[FORMAT_COUNT + 1] = {
    [FORMAT_TEXT] = "text", [FORMAT_JSON] = "json",         [FORMAT_CSV] = "csv",
    [FORMAT_HTML] = "html", [FORMAT_MARKDOWN] = "markdown", [FORMAT_XML] = "xml"};

/* NO_INDEX if there is none. */
static unsigned find_choice(const char *const *choices, const char *value)
{
    for (unsigned choice = 0; choices[choice]; choice++) {
        if (strcasecmp(choices[choice], value) == 0)
            return choice;
    }
    return NO_INDEX;
}

static struct error *parse_choice(const char *const *choices, const char *value, unsigned *choice)
{
    *choice = find_choice(choices, value);
    if (*choice != NO_INDEX)
        return NULL;
    CLEANUP(arena_deinit) struct arena arena = {0};
    const char *list = choices[0];
    for (unsigned i = 1; choices[i]; i++)
        list = arena_format(&arena, "%s%s%s", list, choices[i + 1] ? ", " : " or ", choices[i]);
    return error_new("'%s' is not %s", value, list);
}

static struct error *store_value(const struct command_option *option, const char *value)
{
    if (option->flag) {
        unsigned choice;
        TRY(parse_choice((const char *const[]){"yes", "no", NULL}, value ?: "yes", &choice));
        *option->flag = choice == 0;
        return NULL;
    }
    if (!*value)
        return error_new("a value is needed");
    if (option->text)
        *option->text = value;
    if (option->each)
        vector_push(option->each, value);
    if (option->count)
        return parse_count(value, option->count);
    if (option->size)
        return parse_size(value, option->size);
    return option->choice ? parse_choice(option->choices, value, option->choice) : NULL;
}

static struct option *describe_for_getopt(const struct command_option *options, size_t count)
{
    struct option *described = xcalloc(count + 1, sizeof(*described));
    for (size_t i = 0; i < count; i++) {
        described[i] = (struct option){options[i].name,
                                       options[i].flag ? optional_argument : required_argument,
                                       NULL, FIRST_OPTION + i};
    }
    return described;
}

static struct error *unknown_option(const char *command, const char *word,
                                    const struct command_option *options, size_t count)
{
    const char *start = word + strspn(word, "-");
    AUTO_FREE char *name = xformat("%.*s", (int)strcspn(start, "="), start);
    struct spelling spelling = {.typed = name};
    for (size_t i = 0; i < count; i++)
        spelling_consider(&spelling, options[i].name);
    AUTO_FREE char *hint = spelling.nearest ? xformat("did you mean --%s?", spelling.nearest)
                                            : xformat("`objgrind %s --help` lists them", command);
    return error_new("'%s' is an unknown or ambiguous option; %s", word, hint);
}

/* Gathers the operands at the start of argv, over words that have been read. `-o` is options[0]. */
static struct error *scan(int argc, char **argv, const struct command_option *options, size_t count,
                          struct arguments *arguments)
{
    AUTO_FREE struct option *described = describe_for_getopt(options, count);
    optind = 0;
    for (int next = 1, found; (found = getopt_long(argc, argv, "-:o:", described, NULL)) != -1;
         next = optind) {
        if (found == '?')
            return unknown_option(argv[0], argv[next], options, count);
        if (found == ':')
            return error_new("%s needs a value", argv[next]);
        if (found == OPERAND) {
            arguments->operands[arguments->operand_count++] = optarg;
        } else {
            const struct command_option *option = &options[found == 'o' ? 0 : found - FIRST_OPTION];
            TRY(error_wrap(store_value(option, optarg), "--%s", option->name));
        }
    }
    bool has_separator = optind < argc || strcmp(argv[optind - 1], "--") == 0;
    arguments->program = has_separator ? arguments->operands + arguments->operand_count : NULL;
    for (int i = optind; i < argc; i++)
        arguments->operands[arguments->operand_count++] = argv[i];
    arguments->operands[arguments->operand_count] = NULL;
    return NULL;
}

static enum document_format implied_format(const struct arguments *arguments)
{
    const char *dot = arguments->output ? strrchr(arguments->output, '.') : NULL;
    unsigned format = dot ? find_choice(format_names, dot + 1) : NO_INDEX;
    if (format != NO_INDEX)
        return format;
    if (dot && strcasecmp(dot, ".md") == 0)
        return FORMAT_MARKDOWN;
    return arguments->view.table ? FORMAT_CSV : FORMAT_TEXT;
}

struct error *parse_arguments(int argc, char **argv, const struct command_option *own,
                              struct arguments *arguments)
{
    *arguments = (struct arguments){.operands = argv + 1};
    unsigned format = NO_INDEX;
    uint64_t top = UINT64_MAX;
    AUTO_FREE option_list options = {0};
    vector_push(&options, (struct command_option){"output", .text = &arguments->output});
    vector_push(&options,
                (struct command_option){"format", .choice = &format, .choices = format_names});
    vector_push(&options, (struct command_option){"top", .count = &top});
    vector_push(&options, (struct command_option){"table", .text = &arguments->view.table});
    add_plot_options(argv[0], arguments, &options);
    for (; own && own->name; own++) {
        size_t at = 0;
        while (at < options.count && strcmp(options.items[at].name, own->name) != 0)
            at++;
        vector_resize(&options, max(options.count, at + 1));
        options.items[at] = *own;
    }
    TRY(scan(argc, argv, options.items, options.count, arguments));
    if (arguments->output && strcmp(arguments->output, "-") == 0)
        arguments->output = NULL;
    if (!arguments->output)
        fit_view_to_stream(&arguments->view, stdout);
    arguments->view.command = argv[0];
    arguments->view.top = top == UINT64_MAX ? 0 : top;
    arguments->names_format = format != NO_INDEX;
    arguments->view.format = format != NO_INDEX ? format : implied_format(arguments);
    if (arguments->view.plot.kind)
        TRY(settle_plot_options(arguments));
    if (arguments->view.table && arguments->view.format != FORMAT_CSV)
        return error_new("--table applies only to --format=csv");
    if (!top)
        return error_new("--top must be at least 1");
    return check_output(arguments, arguments->output, FILE_ANSWER);
}

void arguments_deinit(struct arguments *arguments)
{
    filter_deinit(&arguments->filter);
}
