/* `objgrind complete`, which bash's completion runs: the words that a command's help offers. */
#include <ctype.h>
#include <stdio.h>

#include "analyzers/cli/command.h"
#include "analyzers/cli/help.h"

/* "--format=" and "--format=json" for `--format=json|csv`; a lone VALUE stands for any. */
static void print_option(char *option)
{
    char *values = strchr(option, '=');
    printf("%.*s\n", (int)strcspn(option, "=") + 1, option);
    if (!values)
        return;
    *values++ = '\0';
    bool has_only_choices = strchr(values, '|') && !strchr(values, ',');
    for (char *value; (value = strsep(&values, "|"));) {
        if (islower(*value) || has_only_choices)
            printf("%s=%s\n", option, value);
    }
}

/* From lines such as "heatmap  its meaning", which list what the first operand may be. */
static void print_keywords(char *lines)
{
    for (char *line; (line = strsep(&lines, "\n"));) {
        size_t length = strcspn(line, " ");
        if (islower(*line) && strncmp(line + length, "  ", 2) == 0)
            printf("%.*s\n", (int)length, line);
    }
}

static void print_words(const char *text)
{
    CLEANUP(help_deinit) struct help help = {0};
    help_parse(&help, text);
    vector_for_each (item, &help.items) {
        if (item->kind == HELP_CODE)
            print_keywords(arena_strdup(&help.arena, item->text));
        char *words = item->kind == HELP_OPTION ? arena_strdup(&help.arena, item->text) : NULL;
        for (char *word; (word = strsep(&words, " "));) {
            if (strncmp(word, "--", 2) == 0)
                print_option(word);
        }
    }
}

static struct error *run_complete(int argc, char **argv, int *exit_status)
{
    (void)exit_status;
    if (argc == 1) {
        AUTO_FREE command_list commands = list_commands();
        vector_for_each (command, &commands)
            puts(command->name);
        puts("help\n--help\n--version");
        return NULL;
    }
    const struct command *command = find_command(argv[1]);
    if (!command)
        return NULL;
    puts("--help");
    print_words(command->help);
    if (strstr(command->help, "options of `objgrind run`"))
        print_words(find_command("run")->help);
    return NULL;
}

static const struct command complete_command = {
    .name = "complete",
    .help = "usage: objgrind complete [COMMAND]\n\n"
            "Lists the commands, or one command's options and their choices.\n",
    .run = run_complete,
};
REGISTER_COMMAND(complete_command);
