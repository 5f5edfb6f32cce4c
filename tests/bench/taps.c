/*
 * Prints the cost of an event.
 *   taps EVENTS MILLIONS_A_SECOND [split]   on two edges at a steady rate, in one process or two
 *   taps EVENTS                             on a queue, in one burst
 */
#include <objgrind_tap.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    BURST = 10000
};

static double seconds(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec + now.tv_nsec / 1e9;
}

/* Returns the CPU time of the taps alone. */
static double tap_in_bursts(objgrind_tap first, objgrind_tap second, long events, double rate)
{
    double start = seconds(CLOCK_MONOTONIC), used = 0;
    for (long done = 0; done < events; done += BURST) {
        double early = start + done / rate - seconds(CLOCK_MONOTONIC);
        if (early > 0)
            usleep(early * 1e6);
        double before = seconds(CLOCK_THREAD_CPUTIME_ID);
        for (int i = 0; i < BURST / 2; i++) {
            objgrind_tap_event(*(volatile objgrind_tap *)&first);
            objgrind_tap_event(*(volatile objgrind_tap *)&second);
        }
        used += seconds(CLOCK_THREAD_CPUTIME_ID) - before;
    }
    return used;
}

static double use_queue(long events)
{
    objgrind_queue queue = objgrind_queue_open("Q");
    double before = seconds(CLOCK_THREAD_CPUTIME_ID);
    for (long i = 0; i < events / 2; i++) {
        objgrind_queue_push(queue);
        objgrind_queue_pop(queue);
    }
    return seconds(CLOCK_THREAD_CPUTIME_ID) - before;
}

int main(int argc, char **argv)
{
    long events = atol(argv[1]);
    if (argc == 2) {
        use_queue(events); /* Touches the ring's pages */
        usleep(200000);
        return printf("%.1f\n", 1e9 * use_queue(events) / events) < 0;
    }
    double rate = atof(argv[2]) * 1e6;
    objgrind_tap in = objgrind_tap_open("In"), out = objgrind_tap_open("Out");
    if (argc > 3) {
        events /= 2;
        rate /= 2;
        if (fork() == 0)
            return tap_in_bursts(out, out, events, rate) < 0;
        out = in;
    }
    printf("%.1f\n", 1e9 * tap_in_bursts(in, out, events, rate) / events);
    wait(NULL);
    return 0;
}
