#include "objgrind/base/child.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "objgrind/base/memory.h"

static const int passed_signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
static struct sigaction earlier_actions[ARRAY_SIZE(passed_signals)];
static volatile pid_t receiver;

_Noreturn static void start_when_told(int channel, child_start *start, const void *context)
{
    char go;
    if (read(channel, &go, 1) == 1) {
        const char *message = start(context)->message;
        send(channel, message, strlen(message), MSG_NOSIGNAL);
    }
    _exit(127);
}

struct error *child_hold(struct child *child, child_start *start, const void *context)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return error_errno("cannot start a process");
    pid_t pid = fork();
    struct error *error = pid < 0 ? error_errno("cannot start a process") : NULL;
    close(ends[pid != 0]);
    if (pid == 0)
        start_when_told(ends[1], start, context);
    signal(SIGCHLD, SIG_DFL); /* If it were ignored, there would be no status to wait for */
    *child = (struct child){pid, ends[0], .is_running = pid > 0};
    return error;
}

struct error *child_release(struct child *child)
{
    char message[1024];
    send(child->channel, "", 1, MSG_NOSIGNAL);
    ssize_t length = read(child->channel, message, sizeof(message));
    return length > 0 ? error_new("%.*s", (int)length, message) : NULL;
}

static void reap(struct child *child, int flags)
{
    if (!child->is_running || waitpid(child->pid, &child->status, flags) != child->pid)
        return;
    receiver = 0;
    child->is_running = false;
}

bool child_has_ended(struct child *child)
{
    reap(child, WNOHANG);
    return !child->is_running;
}

void child_wait(struct child *child)
{
    reap(child, 0);
}

void child_deinit(struct child *child)
{
    if (!child->pid)
        return;
    close(child->channel);
    child_wait(child);
}

static void pass_signal(int number, siginfo_t *origin, void *context)
{
    (void)context;
    int saved_errno = errno;
    pid_t pid = receiver;
    /* A terminal that hangs up tells only its session's leader, which may be this process. */
    bool has_it = origin->si_code == SI_KERNEL ? number != SIGHUP : origin->si_pid == pid;
    if (pid && !has_it)
        kill(pid, number);
    errno = saved_errno;
}

void pass_signals_to(const struct child *child)
{
    receiver = child->pid;
    struct sigaction action = {.sa_sigaction = pass_signal, .sa_flags = SA_SIGINFO | SA_RESTART};
    for (size_t i = 0; i < ARRAY_SIZE(passed_signals); i++)
        sigaction(passed_signals[i], &action, &earlier_actions[i]);
}

void stop_passing_signals(void)
{
    for (size_t i = 0; i < ARRAY_SIZE(passed_signals); i++)
        sigaction(passed_signals[i], &earlier_actions[i], NULL);
}

int exit_status_of(int wait_status)
{
    return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

struct error *exec_command(char *const *command)
{
    execvp(command[0], command);
    return error_errno("cannot run %s", command[0]);
}

void preload_library(const char *path)
{
    const char *others = getenv("LD_PRELOAD");
    AUTO_FREE char *list = xformat("%s%s%s", path, others ? ":" : "", others ?: "");
    setenv("LD_PRELOAD", list, 1);
}
