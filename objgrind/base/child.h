/* Runs the user's program in a process of its own. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "objgrind/base/error.h"

/* A zeroed one has not started. */
struct child {
    pid_t pid;
    int channel; /* The go-ahead goes down it, and a failure's message comes back */
    bool is_running;
    int status; /* From waitpid */
};

/* Runs in the new process and ends in an exec, so it returns only if it fails. */
typedef struct error *child_start(const void *context);

/* Makes the process, which waits to be released. Deinit the child either way. */
MUST_CHECK struct error *child_hold(struct child *child, child_start *start, const void *context);
/* Returns after the exec, or with the error of its `start`. */
MUST_CHECK struct error *child_release(struct child *child);
bool child_has_ended(struct child *child);
void child_wait(struct child *child);
/* One that is still held never runs. Waits for one that does. */
void child_deinit(struct child *child);

/*
 * Signals that would end this process go to the child instead, and after its end to nobody, so that
 * what it did is still reported. Those of a terminal have reached it already.
 */
void pass_signals_to(const struct child *child);
void stop_passing_signals(void);

/* As a shell gives it. */
int exit_status_of(int wait_status);

/* For a `start`. The command ends with NULL. */
MUST_CHECK struct error *exec_command(char *const *command);
/* It goes before any that the user preloads. */
void preload_library(const char *path);
