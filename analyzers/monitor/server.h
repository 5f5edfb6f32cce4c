/* Runs a program under the monitor, or under agents that report to a monitor elsewhere. */
#pragma once

#include "analyzers/monitor/host.h"
#include "analyzers/monitor/journal.h"

struct run_plan {
    char *const *program; /* NULL to serve other hosts only */
    struct error *(*start)(char *const *program);
    struct ring_options rings;
    int tcp_listener; /* Negative for none */
    /* Called a few times a second, unless it is NULL. */
    void (*show)(struct results *results, void *context);
    void *context;
};

/* Returns when the program and every agent have ended. */
MUST_CHECK struct error *monitor_run(const struct run_plan *plan, struct journal *journal);

MUST_CHECK struct error *monitor_join(const struct run_plan *plan, const char *address,
                                      int *exit_status);
