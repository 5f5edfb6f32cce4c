#include "analyzers/cli/command.h"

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

command_list list_commands(void)
{
    command_list listed = {0};
    for (const struct command *const *command = __start_objgrind_commands;
         command < __stop_objgrind_commands; command++) {
        if ((*command)->summary)
            vector_push(&listed, **command);
    }
    vector_sort(&listed, by_name);
    return listed;
}
