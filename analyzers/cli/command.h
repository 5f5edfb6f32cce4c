/* A subcommand of `objgrind`. Each has a file in this folder, and registers itself. */
#pragma once

#include <stdbool.h>

#include "objgrind/base/error.h"
#include "objgrind/base/vector.h"

enum exit_status {
    EXIT_DONE = 0,
    EXIT_CHECK_FAILED = 1, /* A check that the user asked for */
    EXIT_BAD_INPUT = 2,
};

struct command {
    const char *name;
    const char *summary; /* NULL hides the command from the list */
    const char *help;    /* Usage, options and examples, in the shape that help.h gives */
    /* argv[0] is the command's name. An error is printed and exits with EXIT_BAD_INPUT. */
    struct error *(*run)(int argc, char **argv, int *exit_status);
};

#define REGISTER_COMMAND(definition)                                                               \
    static const struct command *const registered_##definition                                     \
        __attribute__((used, section("objgrind_commands"))) = &(definition)

typedef VECTOR(struct command) command_list;

/* NULL if there is none. */
const struct command *find_command(const char *name);
/* Those that are not hidden, by name. Free it. */
command_list list_commands(void);
