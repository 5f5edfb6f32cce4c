#include "objgrind/sampler/program.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile pid_t receiver;

static void pass_signal_on(int number)
{
    if (receiver)
        kill(receiver, number);
}

_Noreturn static void exec_when_told(int channel, char *const *command, char *const *settings)
{
    char go;
    if (read(channel, &go, 1) == 1) {
        for (; *settings; settings++)
            putenv(*settings);
        execvp(command[0], command);
        send(channel, &errno, sizeof(errno), MSG_NOSIGNAL);
    }
    _exit(127);
}

struct error *program_hold(struct program *program, char *const *command, char *const *settings)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return error_errno("cannot start %s", command[0]);
    pid_t pid = fork();
    struct error *error = pid < 0 ? error_errno("cannot start %s", command[0]) : NULL;
    close(ends[pid != 0]);
    if (pid == 0)
        exec_when_told(ends[1], command, settings);
    signal(SIGCHLD, SIG_DFL);
    *program = (struct program){command[0], pid, ends[0], .is_running = pid > 0};
    return error;
}

struct error *program_release(struct program *program)
{
    receiver = program->pid;
    signal(SIGINT, SIG_IGN);
    signal(SIGQUIT, SIG_IGN);
    signal(SIGTERM, pass_signal_on);
    signal(SIGHUP, pass_signal_on);
    int number;
    send(program->channel, "", 1, MSG_NOSIGNAL);
    if (read(program->channel, &number, sizeof(number)) != sizeof(number))
        return NULL;
    errno = number;
    return error_errno("cannot run %s", program->name);
}

static void reap(struct program *program, int flags)
{
    int status;
    if (!program->is_running || waitpid(program->pid, &status, flags) != program->pid)
        return;
    receiver = 0;
    program->is_running = false;
    program->exit_status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

bool program_has_ended(struct program *program)
{
    reap(program, WNOHANG);
    return !program->is_running;
}

void program_deinit(struct program *program)
{
    if (!program->pid)
        return;
    close(program->channel);
    reap(program, 0);
}
