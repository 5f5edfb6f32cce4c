/* Starts a program, holding it before its exec until the events are open. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "objgrind/base/error.h"

/* A zeroed one has not started. */
struct program {
    const char *name;
    pid_t pid;
    int channel; /* The go-ahead goes down it, and a failed exec's errno comes back */
    bool is_running;
    int exit_status; /* As a shell gives it */
};

/* `settings` are "NAME=value" for its environment. Both lists end with NULL. */
MUST_CHECK struct error *program_hold(struct program *program, char *const *command,
                                      char *const *settings);
/* From here on the terminal's signals are the program's alone, and SIGTERM and SIGHUP go to it. */
MUST_CHECK struct error *program_release(struct program *program);
bool program_has_ended(struct program *program);
/* One that is still held never runs. */
void program_deinit(struct program *program);
