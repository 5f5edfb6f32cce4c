/* The `objgrind` program: finds the command, and turns its error into a line and a status. */
#include <stdio.h>
#include <string.h>

#include "analyzers/cli/command.h"
#include "objgrind/base/vector.h"

/* The linker gathers every REGISTER_COMMAND between these. */
extern const struct command *const __start_objgrind_commands[] __attribute__((weak));
extern const struct command *const __stop_objgrind_commands[] __attribute__((weak));

const struct command *find_command(const char *name)
{
    for (const struct command *const *command = __start_objgrind_commands;
         command < __stop_objgrind_commands; command++) {
        if (strcmp((*command)->name, name) == 0)
            return *command;
    }
    return NULL;
}

static int by_name(const void *a, const void *b)
{
    return strcmp(((const struct command *)a)->name, ((const struct command *)b)->name);
}

static void print_commands(void)
{
    AUTO_VECTOR(struct command, listed);
    for (const struct command *const *command = __start_objgrind_commands;
         command < __stop_objgrind_commands; command++) {
        if ((*command)->summary)
            vector_push(&listed, **command);
    }
    vector_sort(&listed, by_name);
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
        return error_new("'%s' is not a command; `objgrind --help` lists them", name);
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
    fprintf(stderr, "objgrind: %s\n", error->message);
    error_free(error);
    return EXIT_BAD_INPUT;
}
