#include "analyzers/monitor/host.h"

#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "analyzers/monitor/network.h"
#include "objgrind/base/child.h"
#include "objgrind/base/memory.h"
#include "objgrind/base/output_file.h"
#include "objgrind/tap/rings.h"

static void mask_signals(int how, sigset_t *signals)
{
    sigemptyset(signals);
    sigaddset(signals, SIGCHLD);
    sigaddset(signals, SIGINT);
    sigaddset(signals, SIGTERM);
    sigaddset(signals, SIGHUP);
    sigprocmask(how, signals, NULL);
}

/* The kernel keeps its own time by the TSC only where that is steady, and the same on all cores. */
static bool kernel_trusts_tsc(void)
{
    CLEANUP(close_descriptor)
    int file = open("/sys/devices/system/clocksource/clocksource0/current_clocksource", O_RDONLY);
    char name[8];
    return read(file, name, sizeof(name)) == 4 && memcmp(name, "tsc\n", 4) == 0;
}

struct error *host_init(struct host *host, const char *monitor)
{
    *host = (struct host){.listener = -1, .uses_tsc = kernel_trusts_tsc()};
    host->origin = read_both_clocks(host->uses_tsc);
    sigset_t signals;
    signal(SIGCHLD, SIG_DFL);
    mask_signals(SIG_BLOCK, &signals);
    host->signals = signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC);
    TRY(make_temporary_folder(&host->folder));
    host->monitor_socket = xformat("%s/monitor", host->folder);
    host->rings_socket = xformat("%s/rings", host->folder);
    host->monitor = monitor ?: host->monitor_socket;
    return network_listen(host->rings_socket, &host->listener);
}

void host_deinit(struct host *host)
{
    close_descriptor(&host->listener);
    close_descriptor(&host->signals);
    mask_signals(SIG_UNBLOCK, &(sigset_t){0});
    if (host->folder)
        remove_folder(host->folder);
    free(host->monitor_socket);
    free(host->rings_socket);
    free(host->folder);
    error_free(host->failure);
}

void host_export(const struct host *host, struct ring_options rings, int64_t clock_offset)
{
    uint64_t slots = 1ULL << (63 - __builtin_clzll(rings.bytes / sizeof(struct slot)));
    AUTO_FREE char *shape = xformat("%" PRIu64 " %" PRIu64 " %d %s", slots, rings.count,
                                    host->uses_tsc, host->rings_socket);
    AUTO_FREE char *offset = xformat("%" PRId64, clock_offset);
    setenv(RINGS_VARIABLE, shape, 1);
    setenv(CLOCK_OFFSET_VARIABLE, offset, 1);
    setenv(MONITOR_VARIABLE, host->monitor, 1);
}

void host_export_simulated(const struct host *host)
{
    setenv(RINGS_VARIABLE, RINGS_SIMULATED, 1);
    setenv(MONITOR_VARIABLE, host->monitor, 1);
}

struct launch {
    struct error *(*start)(char *const *);
    char *const *arguments;
};

static struct error *start_unmasked(const void *context)
{
    const struct launch *launch = context;
    mask_signals(SIG_UNBLOCK, &(sigset_t){0});
    return launch->start(launch->arguments);
}

struct error *host_start(struct host *host, struct error *(*start)(char *const *),
                         char *const *arguments)
{
    CLEANUP(child_deinit) struct child child = {0};
    TRY(child_hold(&child, start_unmasked, &(struct launch){start, arguments}));
    TRY(child_release(&child));
    host->program = child.pid;
    child.is_running = false; /* It is reaped with the agents */
    return NULL;
}

/* It keeps the blocked signals, so that it outlasts a program that Ctrl-C ends. */
static void become_agent(const struct host *host, int from_program, int to_monitor)
{
    prctl(PR_SET_NAME, "objgrind-agent");
    from_program = fcntl(from_program, F_DUPFD, 2);
    to_monitor = fcntl(to_monitor, F_DUPFD, 2);
    dup2(from_program, 0);
    dup2(to_monitor, 1);
    closefrom(3);
    _exit(agent_run(0, 1, host->origin) != NULL);
}

/* The connection is made before the fork, so the monitor already knows to wait for this agent. */
static struct error *start_agent(struct host *host, int from_program)
{
    CLEANUP(close_descriptor) int to_monitor = -1;
    TRY(network_connect(host->monitor, &to_monitor));
    pid_t child = fork();
    if (child == 0)
        become_agent(host, from_program, to_monitor);
    host->agents_running += child > 0;
    return child > 0 ? NULL : error_errno("cannot start an agent");
}

static void reap(struct host *host)
{
    int status;
    for (pid_t child; (child = waitpid(-1, &status, WNOHANG)) > 0;) {
        if (child == host->program) {
            host->exit_status = exit_status_of(status);
            host->program = 0;
        } else if (host->agents_running) {
            host->agents_running--;
        }
    }
}

/* A signal is the program's while it runs; a terminal has already given it that of Ctrl-C. */
static void take_signals(struct host *host)
{
    struct signalfd_siginfo signal;
    while (read(host->signals, &signal, sizeof(signal)) == sizeof(signal)) {
        if (signal.ssi_signo == SIGCHLD)
            continue;
        host->was_signalled |= host->program != 0;
        if (!host->program)
            host->was_interrupted = true;
        else if (signal.ssi_code != SI_KERNEL)
            kill(host->program, signal.ssi_signo);
    }
    reap(host);
}

void host_serve(struct host *host)
{
    take_signals(host);
    for (int program; (program = accept4(host->listener, NULL, NULL, SOCK_CLOEXEC)) >= 0;) {
        struct error *error = start_agent(host, program);
        close(program);
        if (host->failure)
            error_free(error);
        else
            host->failure = error;
    }
}
