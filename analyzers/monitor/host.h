/* The monitor's work on one host: it runs the program, and starts an agent for each process. */
#pragma once

#include <sys/types.h>

#include "analyzers/monitor/agent.h"

struct host {
    char *folder; /* Private, for the sockets */
    char *monitor_socket, *rings_socket;
    const char *monitor; /* The address that agents connect to */
    int listener, signals;
    bool uses_tsc;
    struct clock_pair origin;
    pid_t program; /* 0 when there is none running */
    int exit_status;
    unsigned agents_running;
    bool was_signalled;    /* While the program ran */
    bool was_interrupted;  /* After it had ended */
    struct error *failure; /* Of the first agent that could not be started */
};

/* `monitor` is NULL for one on this host. Deinit the host either way. */
MUST_CHECK struct error *host_init(struct host *host, const char *monitor);
void host_deinit(struct host *host);

struct ring_options {
    uint64_t bytes, count;
};

/* Sets the variables by which a program finds its agent and the monitor's time. */
void host_export(const struct host *host, struct ring_options rings, int64_t clock_offset);
/* The same for a simulation. Their length never varies, so neither do the program's addresses. */
void host_export_simulated(const struct host *host);
/* `start` runs in a new process, and returns only if it fails. */
MUST_CHECK struct error *host_start(struct host *host, struct error *(*start)(char *const *),
                                    char *const *arguments);
/* Call it when `listener` or `signals` may be readable. It does not wait. */
void host_serve(struct host *host);
