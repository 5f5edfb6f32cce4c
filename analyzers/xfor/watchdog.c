#include "analyzers/xfor/watchdog.h"

#include <errno.h>
#include <time.h>

static double seconds_on(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec + now.tv_nsec * 1e-9;
}

/* Sleeps for as long as the deadline is away, which on a busy machine takes several turns. */
static void *watch(void *data)
{
    struct watchdog *watchdog = data;
    for (double left; (left = watchdog->deadline - seconds_on(watchdog->clock)) > 0;) {
        double wake = seconds_on(CLOCK_MONOTONIC) + left;
        struct timespec until = {wake, (wake - (time_t)wake) * 1e9};
        if (sem_clockwait(&watchdog->stop, CLOCK_MONOTONIC, &until) == 0)
            return NULL;
    }
    isl_ctx_abort(watchdog->context);
    return NULL;
}

struct error *watchdog_start(struct watchdog *watchdog, isl_ctx *context, double seconds)
{
    watchdog->context = context;
    pthread_getcpuclockid(pthread_self(), &watchdog->clock);
    watchdog->deadline = seconds_on(watchdog->clock) + seconds;
    sem_init(&watchdog->stop, 0, 0);
    errno = pthread_create(&watchdog->thread, NULL, watch, watchdog);
    return errno ? error_errno("cannot start a thread") : NULL;
}

void watchdog_stop(struct watchdog *watchdog)
{
    sem_post(&watchdog->stop);
    pthread_join(watchdog->thread, NULL);
    sem_destroy(&watchdog->stop);
    isl_ctx_resume(watchdog->context);
}
