/*
 * isl's own limit counts operations, whose cost grows with the size of the numbers and the depth
 * of the nest. A watchdog stops it once the calling thread has used its processor time.
 */
#pragma once

#include <isl/ctx.h>
#include <pthread.h>
#include <semaphore.h>

#include "objgrind/base/error.h"

struct watchdog {
    isl_ctx *context;
    clockid_t clock;
    double deadline;
    sem_t stop;
    pthread_t thread;
};

/* After success, watchdog_stop must follow. */
MUST_CHECK struct error *watchdog_start(struct watchdog *watchdog, isl_ctx *context,
                                        double seconds);
void watchdog_stop(struct watchdog *watchdog);
