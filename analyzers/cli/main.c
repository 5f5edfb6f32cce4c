/* The `objgrind` program: finds the command, and turns its error into a line and a status. */
#include <stdio.h>
#include <string.h>

#include "analyzers/cli/command.h"
#include "analyzers/cli/spelling.h"
#include "objgrind/base/printable.h"

static void print_commands(void)
{
    AUTO_FREE command_list listed = list_commands();
    puts("usage: objgrind COMMAND [ARGUMENTS]\n\nWhich data misses the cache, where, and why.\n");
    vector_for_each (command, &listed)
        printf("  %-10s %s\n", command->name, command->summary);
    puts("\nStart with `objgrind run -- ./app`, then `objgrind report`.\n"
         "`objgrind COMMAND --help` describes a command.");
}

static bool is_help(const char *argument)
{
    return strcmp(argument, "--help") == 0 || strcmp(argument, "-h") == 0;
}

static struct error *unknown_command(const char *name)
{
    AUTO_FREE command_list listed = list_commands();
    struct spelling spelling = {.typed = name};
    vector_for_each (command, &listed)
        spelling_consider(&spelling, command->name);
    if (spelling.nearest)
        return error_new("'%s' is not a command; did you mean `objgrind %s`?", name,
                         spelling.nearest);
    if (strchr(name, '/'))
        return error_new("'%s' is not a command; to profile it, use `objgrind run -- %s`", name,
                         name);
    return error_new("'%s' is not a command; `objgrind --help` lists them", name);
}

static struct error *dispatch(int argc, char **argv, int *exit_status)
{
    if (argc < 1)
        return error_new("no command given; `objgrind --help` lists them");
    bool wants_help = is_help(argv[0]) || strcmp(argv[0], "help") == 0;
    if (wants_help && argc == 1) {
        print_commands();
        return NULL;
    }
    if (strcmp(argv[0], "--version") == 0) {
        puts(PACKAGE_STRING);
        return NULL;
    }
    const char *name = argv[wants_help];
    const struct command *command = find_command(name);
    if (!command)
        return unknown_command(name);
    for (int i = 1; i < argc && strcmp(argv[i], "--") != 0; i++)
        wants_help |= is_help(argv[i]);
    if (wants_help) {
        fputs(command->help, stdout);
        return NULL;
    }
    return command->run(argc, argv, exit_status);
}

int main(int argc, char **argv)
{
    int exit_status = EXIT_DONE;
    struct error *error = dispatch(argc - 1, argv + 1, &exit_status);
    if (!error && (fflush(stdout) != 0 || ferror(stdout)))
        error = error_errno("cannot write the output");
    if (!error)
        return exit_status;
    CLEANUP(arena_deinit) struct arena arena = {0};
    fprintf(stderr, "objgrind: %s\n", printable(&arena, error->message));
    error_free(error);
    return EXIT_BAD_INPUT;
}
