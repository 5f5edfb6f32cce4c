/* Elapsed time, for deadlines and measurements. */
#pragma once

#include <time.h>

/* Since some moment in the past. It never goes back. */
static inline double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}
